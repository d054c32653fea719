//! Reviewers behind an API, and the ways in which they fail, on loopback.

use std::sync::Mutex;
use std::time::Duration;

use serde_json::{Value, json};

use crate::lab::{Lab, files_in};
use crate::loopback::{HttpRequest, HttpResponse, Server};

const KEY: &str = "sk-test-0123456789";

fn asking(api: &str, server: &Server) -> Lab {
    let mut lab = Lab::with_an_approver("DECIDE");
    lab.list_reviewers(&format!(
        "{{api: {api}, base_url: '{}/v1', model: m, api_key_env: MODEL_KEY, seconds: 5}}",
        server.url()
    ));
    lab.env.push(("MODEL_KEY", KEY.into()));
    lab.dda("approve plan").ok();
    lab
}

/// No findings, under the id that the brief asks for.
fn clean(request: &HttpRequest) -> String {
    let body = request.json();
    let brief = body["system"].as_str().or(body["messages"][0]["content"].as_str()).unwrap();
    json!({"review": brief.split("\"review\": \"").nth(1).unwrap()[..12], "findings": []})
        .to_string()
}

fn completion(text: &str, finish: &str) -> HttpResponse {
    let choice = json!({"message": {"content": text}, "finish_reason": finish});
    HttpResponse::json(200, json!({"choices": [choice]}))
}

fn faults(lab: &Lab) -> Vec<Value> {
    lab.events_of("verdict").iter().map(|verdict| verdict["fault"]["kind"].clone()).collect()
}

#[test]
fn each_api_gets_one_request_with_its_key_and_no_tools() {
    let server = Server::start(|request| match request.path.as_str() {
        "/v1/chat/completions" => completion(&clean(request), "stop"),
        _ => HttpResponse::json(
            200,
            json!({"content": [{"type": "text", "text": clean(request)}], "stop_reason": "end_turn"}),
        ),
    });
    for api in ["openai", "anthropic"] {
        let lab = asking(api, &server);
        let mut keyless = lab.clone();
        keyless.env.clear();
        keyless.dda("review run teardown").exits(2).says("MODEL_KEY is not set");
        lab.dda("review run teardown").ok();
        lab.dda("lock").ok();
    }
    let [openai, anthropic] = &server.requests()[..] else { panic!("not one request each") };
    assert_eq!(openai.headers["authorization"], format!("Bearer {KEY}"));
    assert_eq!((&*anthropic.path, &*anthropic.headers["x-api-key"]), ("/v1/messages", KEY));
    for request in [openai, anthropic].map(HttpRequest::json) {
        assert!(request["tools"].is_null() && request.to_string().contains("| question: Is b"));
    }
}

#[test]
fn a_fault_is_retried_within_bounds_and_is_never_a_pass() {
    type Reply = fn(&HttpRequest) -> HttpResponse;
    fn refusal(status: u16, pause: &str) -> HttpResponse {
        HttpResponse::json(status, json!({})).header("retry-after", pause)
    }
    let cases: [(Reply, &str, usize); 8] = [
        (|_| refusal(429, "0"), "rate_limited", 3),
        (|_| refusal(429, "3600"), "rate_limited", 1),
        (|_| refusal(503, "0"), "server_error", 3),
        (|_| refusal(401, "0"), "refused", 1),
        (|request| completion(&clean(request), "length"), "cut_off", 3),
        (|request| completion(&clean(request), "stop").cut_short(), "cut_off", 3),
        (|_| completion("Looks good to me. PASS", "stop"), "malformed", 3),
        (|_| HttpResponse::bytes(200, "text/html", b"<p>Log in".into()), "malformed", 3),
    ];
    for (reply, kind, attempts) in cases {
        let server = Server::start(reply);
        let lab = asking("openai", &server);
        lab.dda("review run teardown").exits(1).says("gave no verdict");
        assert_eq!(
            (faults(&lab), server.requests().len()),
            (vec![json!(kind); attempts], attempts)
        );
        lab.dda("lock").exits(1).says("G3");
    }
}

#[test]
fn a_call_is_on_the_record_before_it_is_sent_and_a_retry_can_pass() {
    let (journal, seen) = (std::sync::Arc::new(Mutex::new(None::<Lab>)), Mutex::new(0));
    let known = journal.clone();
    let server = Server::start(move |request| {
        let last = known.lock().unwrap().as_ref().unwrap().events().pop().unwrap();
        assert!(
            last["kind"] == "review" && clean(request).contains(last["call"].as_str().unwrap())
        );
        let mut seen = seen.lock().unwrap();
        *seen += 1;
        completion(&clean(request), "stop").delayed(Duration::from_secs(if *seen == 1 {
            60
        } else {
            0
        }))
    });
    let lab = asking("openai", &server);
    *journal.lock().unwrap() = Some(lab.clone());
    lab.dda("review run teardown").ok();
    assert_eq!(faults(&lab), [json!("timed_out"), Value::Null]);
    journal.lock().unwrap().take();
}

#[test]
fn killing_a_review_erases_nothing() {
    let (arrived, arrivals) = std::sync::mpsc::channel();
    let server = Server::start(move |request| {
        arrived.send(()).unwrap();
        completion(&clean(request), "stop").delayed(Duration::from_secs(60))
    });
    let lab = asking("openai", &server);
    for _ in 0..2 {
        let mut review = lab.dda_command("review run teardown").spawn().unwrap();
        arrivals.recv_timeout(Duration::from_secs(120)).unwrap();
        review.kill().unwrap();
        review.wait().unwrap();
    }
    lab.dda("review run teardown").exits(3).says("failed twice");
}

#[test]
fn a_key_that_a_server_repeats_is_neither_shown_nor_stored() {
    let server = Server::start(|request| {
        let finding = format!(r#"[{{"severity": "minor", "text": "You sent {KEY}"}}]"#);
        match request.json().to_string().contains("behind") {
            true => {
                HttpResponse::json(401, json!({"error": {"message": format!("Bad key {KEY}")}}))
            }
            false => completion(&clean(request).replace("[]", &finding), "stop"),
        }
    });
    let lab = asking("openai", &server);
    lab.dda("review run teardown").exits(1).says("You sent [hidden]").hides(KEY);
    lab.edit(crate::lab::SPEC, "ahead", "behind");
    lab.dda("review run teardown").exits(1).hides(KEY);
    lab.dda("review list").ok().says("Bad key [hidden]");
    for (path, bytes) in files_in(&lab.outside("")) {
        assert!(!String::from_utf8_lossy(&bytes).contains(KEY), "{path:?}");
    }
}
