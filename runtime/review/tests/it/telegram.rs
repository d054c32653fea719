use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, UNIX_EPOCH};
use std::{fs, thread};

use dda_record::config::Telegram;
use dda_review::telegram::{Bot, MAX_TEXT};
use serde_json::{Value, json};

use crate::harness::with_env;
use crate::loopback::{FakeTelegram, HttpResponse, Server};

const TOKEN: &str = "123:AAsecret_0123456789";

fn with_state(body: impl FnOnce(&Path)) {
    let variables =
        [("DDA_TELEGRAM_TOKEN", TOKEN), ("OTHER", "9:AAother_012345"), ("BAD", "1:a/b")];
    with_env(&variables, || body(&tempfile::tempdir().unwrap().path().join("state")));
}

fn bot(url: String, state: &Path) -> Bot {
    Bot::new(&Telegram { base_url: Some(url), token_env: None }, state).unwrap()
}

fn texts(bot: &Bot, wait: u64) -> Vec<String> {
    bot.replies(Duration::from_secs(wait)).unwrap().into_iter().map(|m| m.text).collect()
}

fn inbox(state: &Path) -> PathBuf {
    let folder = fs::read_dir(state.join("telegram")).unwrap().next().unwrap().unwrap();
    folder.path().join("inbox.json")
}

fn now() -> u64 {
    UNIX_EPOCH.elapsed().unwrap().as_secs()
}

fn success(result: Value) -> HttpResponse {
    HttpResponse::json(200, json!({"ok": true, "result": result}))
}

#[test]
fn settings_keep_the_token_safe() {
    let check = |yaml| serde_saphyr::from_str::<Telegram>(yaml).unwrap().check();
    assert_eq!(check("{}"), Ok(()));
    assert!(check("{base_url: 'http://a.invalid'}").unwrap_err().cause.contains("unencrypted"));
    assert!(!format!("{:?}", check("{token_env: '1:hunter2'}").unwrap_err()).contains("hunter2"));
}

#[test]
fn it_sends_plain_text_up_to_the_limit() {
    with_state(|state| {
        let telegram = FakeTelegram::start(TOKEN);
        let (bot, longest) = (bot(telegram.url(), state), "😀".repeat(MAX_TEXT / 2));
        assert_eq!(bot.send(7, "*a*"), Ok(1));
        assert_eq!(bot.send(8, &longest), Ok(2));
        assert!(bot.send(7, &format!("{longest}.")).unwrap_err().cause.contains("4097"));
        assert_eq!(telegram.sent(), [(7, "*a*".into()), (8, longest)]);
        assert_eq!(
            telegram.requests()[0].json(),
            json!({"chat_id": 7, "text": "*a*", "link_preview_options": {"is_disabled": true}})
        );
    });
}

#[test]
fn a_failure_has_its_remedy_and_no_token() {
    with_state(|state| {
        for (status, remedy) in
            [(400, "press Start"), (403, "press Start"), (401, "BotFather"), (502, "again")]
        {
            let server = Server::start(move |request| {
                let echo = format!("{0} {1}", request.path, request.path.replace(':', "%3A"));
                HttpResponse::json(status, json!({"ok": false, "description": echo}))
            });
            let error = bot(server.url(), state).send(7, "a").unwrap_err();
            assert!(error.remedy.contains(remedy), "{error:?}");
            assert!(error.cause.contains("[hidden]") && !error.cause.contains("secret"), "{error}");
        }
        let settings = Telegram { token_env: Some("BAD".into()), base_url: None };
        assert_eq!(
            Bot::new(&settings, state).err().unwrap().cause,
            "BAD does not hold a bot token"
        );
    });
}

#[test]
fn a_rate_limit_is_waited_out_within_bounds() {
    let limited =
        |seconds: u32| HttpResponse::json(429, json!({"parameters": {"retry_after": seconds}}));
    with_state(|state| {
        let asked = AtomicBool::new(false);
        let once = Server::start(move |_| match asked.swap(true, Ordering::SeqCst) {
            false => limited(0),
            true => success(json!({"message_id": 5})),
        });
        assert_eq!(bot(once.url(), state).send(7, "a"), Ok(5));
        for (seconds, calls) in [(0, 4), (3600, 1)] {
            let always = Server::start(move |_| limited(seconds));
            let error = bot(always.url(), state).send(7, "a").unwrap_err();
            assert!(error.cause.contains("too many requests"));
            assert_eq!(always.requests().len(), calls);
        }
    });
}

#[test]
fn every_page_is_kept_for_every_analysis_of_that_bot() {
    with_state(|state| {
        let telegram = FakeTelegram::start(TOKEN);
        let said: Vec<_> = (0..250).map(|n| n.to_string()).collect();
        said.iter().for_each(|text| telegram.user_says(7, text));
        assert_eq!(texts(&bot(telegram.url(), state), 0), said);
        assert_eq!(telegram.unconfirmed(), 0);
        assert_eq!(texts(&bot(telegram.url(), state), 0), said);
        let elsewhere = FakeTelegram::start(TOKEN);
        assert!(texts(&bot(elsewhere.url(), state), 0).is_empty());
    });
}

#[test]
fn two_bots_on_one_server_have_two_inboxes() {
    with_state(|state| {
        let server = Server::start(|_| success(json!([])));
        for name in ["DDA_TELEGRAM_TOKEN", "OTHER"] {
            let settings = Telegram { base_url: Some(server.url()), token_env: Some(name.into()) };
            texts(&Bot::new(&settings, state).unwrap(), 0);
        }
        assert_eq!(fs::read_dir(state.join("telegram")).unwrap().count(), 2);
    });
}

#[test]
fn only_recent_text_that_a_person_typed_counts() {
    with_state(|state| {
        let telegram = FakeTelegram::start(TOKEN);
        telegram.deliver("edited_message", 7, json!({"text": "a"}));
        for fields in [
            json!({"text": "b", "forward_origin": {"type": "user"}}),
            json!({"text": "c", "edit_date": now()}),
            json!({"text": "d", "via_bot": {"id": 1}}),
            json!({"text": "e", "from": {"id": 7, "is_bot": true}}),
            json!({"text": "f", "date": now() - 49 * 3600}),
            json!({"caption": "g", "photo": []}),
            json!({"text": format!("yes {TOKEN}"), "date": now() - 47 * 3600, "chat": {"id": -5}}),
        ] {
            telegram.deliver("message", 7, fields);
        }
        let messages = bot(telegram.url(), state).replies(Duration::ZERO).unwrap();
        let seen: Vec<_> =
            messages.iter().map(|m| (m.user_id, m.chat_id, m.message_id, &*m.text)).collect();
        assert_eq!(seen, [(7, -5, 8, "yes [hidden]")]);
        assert_eq!(telegram.unconfirmed(), 0);
    });
}

#[test]
fn a_reply_is_saved_before_it_is_confirmed_and_only_once() {
    with_state(|state| {
        let folder = state.to_owned();
        let server = Server::start(move |request| {
            if request.json()["offset"] == 42 {
                let saved = fs::read(inbox(&folder)).unwrap_or_default();
                return HttpResponse::bytes(500, "text/plain", saved);
            }
            let (who, date) = (json!({"id": 7}), now());
            let message =
                json!({"message_id": 1, "from": who, "chat": who, "date": date, "text": "yes"});
            success(json!([{"update_id": 41, "message": message}]))
        });
        for _ in 0..2 {
            let error = bot(server.url(), state).replies(Duration::ZERO).unwrap_err();
            assert_eq!(error.cause.matches("yes").count(), 1, "{error}");
        }
    });
}

#[test]
fn nothing_is_confirmed_while_the_inbox_is_damaged() {
    with_state(|state| {
        let telegram = FakeTelegram::start(TOKEN);
        let bot = bot(telegram.url(), state);
        assert!(texts(&bot, 0).is_empty());
        fs::write(inbox(state), "[{").unwrap();
        telegram.user_says(7, "yes");
        assert!(bot.replies(Duration::ZERO).unwrap_err().remedy.contains("delete that file"));
        fs::remove_file(inbox(state)).unwrap();
        assert_eq!(texts(&bot, 0), ["yes"]);
    });
}

#[test]
fn a_conflict_says_how_to_end_it() {
    with_state(|state| {
        let telegram = FakeTelegram::start(TOKEN);
        let bot = bot(telegram.url(), state);
        telegram.user_says(7, "yes");
        telegram.conflict(true);
        let error = bot.replies(Duration::ZERO).unwrap_err();
        assert!(error.cause.contains("409") && error.remedy.contains("deleteWebhook"));
        telegram.conflict(false);
        assert_eq!(texts(&bot, 0), ["yes"]);
    });
}

#[test]
fn our_own_pollers_do_not_end_each_others_wait() {
    with_state(|state| {
        let telegram = FakeTelegram::start(TOKEN);
        thread::scope(|scope| {
            let waiting = scope.spawn(|| texts(&bot(telegram.url(), state), 50));
            while telegram.requests().is_empty() && !waiting.is_finished() {
                thread::sleep(Duration::from_millis(10));
            }
            let second = bot(telegram.url(), state);
            assert!(texts(&second, 0).is_empty());
            assert_eq!(telegram.requests().len(), 1);
            telegram.user_says(7, "yes");
            assert_eq!(waiting.join().unwrap(), ["yes"]);
            assert_eq!(texts(&second, 0), ["yes"]);
        });
    });
}
