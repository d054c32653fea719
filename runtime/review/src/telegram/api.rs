//! The two methods of the Bot API that dda calls.

use std::thread;
use std::time::Duration;

use dda_core::{Digest, Error, Result};
use dda_record::address::Address;
use serde_json::{Value, json};

use super::Message;
use crate::http::{self, Reply};
use crate::secret::{self, Secrets};

const LIMIT: Duration = Duration::from_secs(30);
const MAX_PAUSES: u32 = 3;
const MAX_PAUSE: Duration = Duration::from_secs(20);
/// Each marks text that its sender did not just type.
const SECOND_HAND: [&str; 6] = [
    "forward_origin",
    "forward_date",
    "edit_date",
    "via_bot",
    "sender_chat",
    "sender_business_bot",
];

pub(super) struct Client {
    /// Of the server and the bot. It outlasts a new token.
    pub identity: Digest,
    /// Its path holds the token.
    methods: Address,
    variable: String,
    secrets: Secrets,
}

pub(super) struct Page {
    pub messages: Vec<Message>,
    /// The offset that confirms this page, or `None` if it had no updates.
    pub next_offset: Option<i64>,
}

impl Client {
    pub fn new(base: &Address, variable: &str) -> Result<Self> {
        let token = secret::read(variable)?;
        let is_plain = |part: &str| {
            !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
        };
        let (id, key) = token
            .split_once(':')
            .filter(|(id, key)| id.parse::<u64>().is_ok() && is_plain(key))
            .ok_or_else(|| {
                Error::input(
                    format!("{variable} does not hold a bot token"),
                    "export the token that @BotFather gave: digits, a colon, and then letters",
                )
            })?;
        Ok(Self {
            identity: Digest::derive("dda bot", &[base.to_string().as_bytes(), id.as_bytes()]),
            methods: base.join(&format!("bot{token}")),
            variable: variable.to_owned(),
            // The half after the colon too, since an echoed URL may have the colon escaped.
            secrets: Secrets::new([token.clone(), key.to_owned()]),
        })
    }

    pub fn send_message(&self, user_id: i64, text: &str) -> Result<i64> {
        let message = json!({"chat_id": user_id, "text": text, "link_preview_options": {"is_disabled": true}});
        let reply = self.call("sendMessage", &message, LIMIT)?;
        if matches!(reply.status, 400 | 403) {
            return Err(Error::refused(
                format!("the bot cannot write to user {user_id}: {}", self.complaint(&reply)),
                "the person must first open the bot in Telegram and press Start; if they have, \
                 check their `telegram_user_id`",
            ));
        }
        self.result(&reply)?["message_id"].as_i64().ok_or_else(unexpected)
    }

    pub fn get_updates(&self, offset: Option<i64>, wait: Duration) -> Result<Page> {
        let seconds = wait.as_millis().div_ceil(1000) as u64;
        let mut query = json!({"timeout": seconds, "allowed_updates": ["message"]});
        if let Some(offset) = offset {
            query["offset"] = offset.into();
        }
        let result = self.result(&self.call("getUpdates", &query, wait + LIMIT)?)?;
        let mut page = Page { messages: Vec::new(), next_offset: None };
        for update in result.as_array().ok_or_else(unexpected)? {
            let id = update["update_id"].as_i64().ok_or_else(unexpected)?;
            page.next_offset = page.next_offset.max(Some(id.saturating_add(1)));
            page.messages.extend(self.typed_by_a_person(&update["message"]));
        }
        Ok(page)
    }

    fn typed_by_a_person(&self, message: &Value) -> Option<Message> {
        let is_second_hand = SECOND_HAND.iter().any(|mark| !message[mark].is_null());
        if is_second_hand || message["from"]["is_bot"] == true {
            return None;
        }
        Some(Message {
            user_id: message["from"]["id"].as_i64()?,
            chat_id: message["chat"]["id"].as_i64()?,
            message_id: message["message_id"].as_i64()?,
            date: message["date"].as_i64()?,
            text: self.secrets.hide(message["text"].as_str()?),
        })
    }

    fn call(&self, method: &str, arguments: &Value, limit: Duration) -> Result<Reply> {
        let (address, body) = (self.methods.join(method), arguments.to_string());
        let headers = [("content-type", "application/json")];
        let mut pauses = 0;
        loop {
            let reply =
                http::post(&address, &headers, body.as_bytes(), limit).map_err(|fault| {
                    Error::refused(
                        format!(
                            "the call to Telegram failed: {}",
                            self.secrets.line(&fault.detail)
                        ),
                        "check the network, then run the command again",
                    )
                })?;
            if reply.status != 429 {
                return Ok(reply);
            }
            let asked = reply.json()["parameters"]["retry_after"].as_u64().map(Duration::from_secs);
            let pause = asked.or(reply.retry_after).unwrap_or(Duration::from_secs(1));
            if pauses == MAX_PAUSES || pause > MAX_PAUSE {
                return Err(Error::refused(
                    "Telegram says that the bot makes too many requests",
                    format!("wait {} s, then run the command again", pause.as_secs().max(1)),
                ));
            }
            pauses += 1;
            thread::sleep(pause);
        }
    }

    fn result(&self, reply: &Reply) -> Result<Value> {
        let mut json = reply.json();
        let (cause, remedy) = match reply.status {
            200 if json["ok"] == true => return Ok(json["result"].take()),
            200 => return Err(unexpected()),
            401 | 404 => (
                "Telegram does not know the bot's token",
                format!("export the token that @BotFather shows as {}", self.variable),
            ),
            409 => (
                "another program takes this bot's messages",
                "give dda a bot of its own from @BotFather, or stop the other program and remove \
                 any webhook with the Bot API's deleteWebhook"
                    .to_owned(),
            ),
            _ => ("the call to Telegram failed", "run the command again in a while".to_owned()),
        };
        Err(Error::refused(format!("{cause}: {}", self.complaint(reply)), remedy))
    }

    fn complaint(&self, reply: &Reply) -> String {
        self.secrets.line(&reply.complaint())
    }
}

fn unexpected() -> Error {
    Error::refused(
        "the reply is not one that Telegram's Bot API gives",
        "check the network and Telegram's `base_url` in config.yaml, then run the command again",
    )
}
