use std::net::TcpListener;
use std::path::Path;
use std::thread;
use std::time::Duration;

use dda_record::reviewer::FaultKind::*;
use dda_record::reviewer::Reviewer;
use dda_review::{Fault, Request};
use serde_json::{Value, json};

use crate::harness::{ask, request, reviewer, schema, with_env};
use crate::loopback::{HttpResponse, Server};

const KEY: &str = "sk-test/0123456789";
const APIS: [&str; 2] = ["openai", "anthropic"];

fn serving(response: HttpResponse) -> Server {
    Server::start(move |_| response.clone())
}

fn at(api: &str, url: &str) -> Reviewer {
    reviewer(&format!("{{api: {api}, model: m, base_url: '{url}/v1/'}}"))
}

fn with_key(api: &str, url: &str) -> Reviewer {
    Reviewer { api_key_env: Some("SOME_KEY".into()), ..at(api, url) }
}

fn completion(text: &str, reason: &str) -> HttpResponse {
    let choice = json!({"message": {"content": text, "refusal": null}, "finish_reason": reason});
    HttpResponse::json(200, json!({"choices": [choice]}))
}

fn message(text: &str, reason: &str) -> HttpResponse {
    let content = json!([{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": text}]);
    HttpResponse::json(200, json!({"content": content, "stop_reason": reason}))
}

fn error(status: u16, message: &str) -> HttpResponse {
    HttpResponse::json(status, json!({"error": {"message": message}}))
}

fn fault(api: &str, response: HttpResponse) -> Fault {
    let server = serving(response);
    let fault = ask(&at(api, &server.url())).unwrap_err();
    assert_eq!(server.requests().len(), 1, "one attempt");
    fault
}

#[test]
fn openai_gets_the_brief_apart_from_the_packet() {
    with_env(&[("SOME_KEY", KEY)], || {
        let server = serving(completion("{}", "stop"));
        let reviewer = Reviewer { max_tokens: Some(50), ..with_key("openai", &server.url()) };
        assert_eq!(ask(&reviewer).unwrap(), "{}");
        let sent = &server.requests()[0];
        assert_eq!(sent.path, "/v1/chat/completions");
        assert_eq!(sent.headers["authorization"], format!("Bearer {KEY}"));
        assert_eq!(sent.headers["content-type"], "application/json");
        let expected = json!({
            "model": "m",
            "max_tokens": 50,
            "messages": [
                {"role": "system", "content": "the brief"},
                {"role": "user", "content": "the packet"},
            ],
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "verdict", "schema": schema(), "strict": true},
            },
        });
        assert_eq!(sent.json(), expected);
    });
}

#[test]
fn anthropic_gets_the_brief_apart_from_the_packet() {
    with_env(&[("SOME_KEY", KEY)], || {
        let server = serving(message("{}", "end_turn"));
        assert_eq!(ask(&with_key("anthropic", &server.url())).unwrap(), "{}");
        let sent = &server.requests()[0];
        assert_eq!(sent.path, "/v1/messages");
        assert_eq!(sent.headers["x-api-key"], KEY);
        assert_eq!(sent.headers["anthropic-version"], "2026-10-21");
        let expected = json!({
            "model": "m",
            "max_tokens": 16_000,
            "system": "the brief",
            "messages": [{"role": "user", "content": "the packet"}],
            "output_config": {"format": {"type": "json_schema", "schema": schema()}},
        });
        assert_eq!(sent.json(), expected);
    });
}

#[test]
fn a_schema_that_a_server_would_reject_is_not_enforced() {
    for (place, value) in [
        ("/required", json!([])),
        ("/additionalProperties", json!(true)),
        ("/properties/findings/items", json!({"type": "string", "maxLength": 9})),
    ] {
        let mut schema = schema();
        *schema.pointer_mut(place).unwrap() = value;
        let server = serving(error(500, ""));
        for api in APIS {
            dda_review::ask(&at(api, &server.url()), &request(&schema), Path::new("."))
                .unwrap_err();
        }
        let sent = server.requests();
        assert_eq!(sent[0].json()["response_format"]["json_schema"]["strict"], false);
        assert_eq!(sent[1].json()["output_config"], Value::Null);
    }
}

#[test]
fn a_status_decides_the_kind() {
    for (statuses, kind) in [
        (&[400, 401, 403, 404, 413][..], Refused),
        (&[408, 504], TimedOut),
        (&[429], RateLimited),
        (&[200, 409, 500, 503, 529], ServerError),
    ] {
        for (status, api) in statuses.iter().flat_map(|&status| APIS.map(|api| (status, api))) {
            let fault = fault(api, error(status, "not\n\u{7}now"));
            assert_eq!((fault.kind, fault.detail), (kind, format!("HTTP {status}: not now")));
            assert_eq!(kind.is_transient(), kind != Refused);
        }
    }
    let no_credit = HttpResponse::json(429, json!({"error": {"code": "insufficient_quota"}}));
    assert_eq!(fault("openai", no_credit).kind, Refused);
    let at_its_cap = json!({"error": {"type": "rate_limit_error", "details": {"error_code": "enforced_spend_limit_reached"}}});
    assert_eq!(fault("anthropic", HttpResponse::json(429, at_its_cap)).kind, Refused);
}

#[test]
fn a_server_that_enforces_no_schema_gets_it_in_the_prompt() {
    let server =
        Server::start(|request| match request.json()["response_format"]["type"].as_str() {
            Some("json_object") => completion("{}", "stop"),
            _ => error(400, "This response_format type is unavailable now"),
        });
    assert_eq!(ask(&at("openai", &server.url())).unwrap(), "{}");
    let brief = server.requests()[1].json()["messages"][0]["content"].take();
    assert!(
        brief.as_str().unwrap().contains("JSON")
            && brief.as_str().unwrap().contains(&schema().to_string())
    );
}

#[test]
fn the_wait_that_a_server_asks_for_is_passed_on() {
    let wait = |name, value| fault("anthropic", error(429, "").header(name, value)).retry_after;
    assert_eq!(wait("retry-after", "7"), Some(Duration::from_secs(7)));
    assert_eq!(wait("retry-after-ms", "1500"), Some(Duration::from_millis(1500)));
    for nonsense in ["-1", "1e99", "NaN", "soon"] {
        assert_eq!(wait("retry-after", nonsense), None);
    }
}

#[test]
fn a_reply_that_did_not_end_well_is_a_fault() {
    let declined = json!({"choices": [{"message": {"refusal": "no"}, "finish_reason": "stop"}]});
    for (api, response, kind, partial) in [
        ("openai", completion("{\"f", "length"), CutOff, Some("{\"f")),
        ("openai", completion("{}", "content_filter"), Refused, None),
        ("openai", HttpResponse::json(200, declined), Refused, None),
        ("openai", completion("{}", "tool_calls"), Malformed, None),
        ("openai", completion(" \n", "stop"), Malformed, None),
        ("anthropic", message("{\"f", "max_tokens"), CutOff, Some("{\"f")),
        ("anthropic", message("{", "model_context_window_exceeded"), Refused, Some("{")),
        ("anthropic", message("{}", "refusal"), Refused, None),
        ("anthropic", message("{}", "schema_enforcement_failed"), Malformed, None),
    ] {
        let fault = fault(api, response);
        assert_eq!((fault.kind, fault.partial.as_deref()), (kind, partial), "{fault}");
    }
}

#[test]
fn a_broken_body_is_a_fault() {
    for api in APIS {
        let page = HttpResponse::bytes(200, "text/html", b"<p>Sign in".to_vec());
        assert_eq!(fault(api, page).kind, Malformed);
        assert_eq!(fault(api, HttpResponse::json(200, json!([]))).kind, Malformed);
        assert_eq!(fault(api, completion("{}", "stop").cut_short()).kind, CutOff);
        assert_eq!(fault(api, error(401, "no").cut_short()).kind, Refused);
        let huge = HttpResponse::bytes(200, "application/json", vec![b' '; 5 << 20]);
        assert_eq!(fault(api, huge).detail, "the reply is over 4 MiB");
    }
}

#[test]
fn a_verdict_on_part_of_the_packet_is_refused() {
    let (packet, schema) = ("word ".repeat(3000), schema());
    let outcome = |tokens: u32| {
        let choices = json!([{"message": {"content": "{}"}, "finish_reason": "stop"}]);
        let reply = json!({"choices": choices, "usage": {"prompt_tokens": tokens}});
        let server = serving(HttpResponse::json(200, reply));
        dda_review::ask(
            &at("openai", &server.url()),
            &Request { packet: &packet, ..request(&schema) },
            Path::new("."),
        )
        .map_err(|fault| fault.kind)
    };
    assert_eq!(outcome(2050), Err(Refused));
    assert_eq!(outcome(3010), Ok("{}".into()));
    assert_eq!(outcome(0), Ok("{}".into()));
}

#[test]
fn a_silent_server_times_out() {
    let server = serving(completion("{}", "stop").delayed(Duration::from_secs(3600)));
    let fault = ask(&Reviewer { seconds: Some(1), ..at("openai", &server.url()) }).unwrap_err();
    assert_eq!(fault.to_string(), "timed out: no whole reply within 1 s");
}

#[test]
fn a_server_that_hangs_up_is_unreachable() {
    for scheme in ["http", "https"] {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("{scheme}://{}", listener.local_addr().unwrap());
        thread::spawn(move || drop(listener.accept()));
        assert_eq!(ask(&at("openai", &url)).unwrap_err().kind, Unreachable);
    }
}

#[test]
fn a_redirect_is_not_followed() {
    let elsewhere = serving(completion("{}", "stop"));
    for status in [302, 307] {
        let fault = fault("openai", error(status, "").header("location", &elsewhere.url()));
        assert_eq!(fault.kind, Refused);
        assert!(fault.detail.contains("redirect"));
    }
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn loopback_is_not_sent_through_a_proxy() {
    let proxy = serving(error(502, ""));
    with_env(&[("ALL_PROXY", &proxy.url()), ("NO_PROXY", "")], || {
        let server = serving(completion("{}", "stop"));
        assert_eq!(ask(&at("openai", &server.url())).unwrap(), "{}");
    });
    assert!(proxy.requests().is_empty());
}

#[test]
fn an_echoed_key_is_hidden() {
    with_env(&[("SOME_KEY", KEY)], || {
        for response in [
            completion(KEY, "stop"),
            completion(&KEY.replace('/', r"\/"), "stop"),
            completion(KEY, "length"),
            completion("", KEY),
            error(401, KEY),
            error(401, &format!("{}{KEY}", "x".repeat(280))),
            HttpResponse::bytes(502, "text/plain", KEY.into()),
        ] {
            let server = serving(response);
            let shown = format!("{:?}", ask(&with_key("openai", &server.url())));
            assert!(shown.contains("[hidden]") && !shown.contains("sk-test"), "{shown}");
        }
    });
}

#[test]
fn nothing_is_sent_without_the_key() {
    let server = serving(completion("{}", "stop"));
    let reviewer =
        Reviewer { api_key_env: Some("NEVER_SET".into()), ..at("openai", &server.url()) };
    assert_eq!(ask(&reviewer).unwrap_err().kind, Refused);
    assert!(server.requests().is_empty());
}
