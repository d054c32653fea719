//! A Telegram bot that writes to people and collects their replies.

mod api;
mod inbox;

use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use dda_core::{Error, Result};
use dda_record::config::Telegram;
use serde::{Deserialize, Serialize};

use self::api::Client;
use self::inbox::Inbox;

/// The longest text that can be sent, in UTF-16 units.
pub const MAX_TEXT: usize = 4096;

const MAX_WAIT: Duration = Duration::from_secs(50);
/// Time for another poller to save what it is fetching just now.
const GRACE: Duration = Duration::from_secs(3);
const TICK: Duration = Duration::from_millis(50);
/// Anyone can write to a bot. What a flood leaves over stays on the server for the next call.
const MAX_PAGES: usize = 100;

/// Text that a person wrote to the bot.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Message {
    /// Who wrote it.
    pub user_id: i64,
    /// Where it was written.
    pub chat_id: i64,
    /// Unique within its chat.
    pub message_id: i64,
    /// Unix time, by Telegram's clock.
    pub date: i64,
    /// As it was sent: anyone can write to a bot.
    pub text: String,
}

/// One bot, with an inbox that all analyses of the account share.
pub struct Bot {
    client: Client,
    inbox: Inbox,
}

impl Bot {
    /// Reads the token, and sends nothing. The inbox lies below `state`, a folder of the user's.
    pub fn new(settings: &Telegram, state: &Path) -> Result<Self> {
        settings.check()?;
        let client = Client::new(&settings.base()?, settings.variable())?;
        let inbox = Inbox::at(state.join("telegram").join(client.identity.to_string()));
        Ok(Self { client, inbox })
    }

    /// Sends plain text, and returns the message's id. A rate limit is waited out up to three
    /// times, for at most 20 seconds each.
    pub fn send(&self, user_id: i64, text: &str) -> Result<i64> {
        let length = text.encode_utf16().count();
        if text.trim().is_empty() {
            return Err(Error::input("the Telegram message is empty", "give it some text"));
        }
        if length > MAX_TEXT {
            return Err(Error::input(
                format!("the message has {length} characters, and Telegram takes {MAX_TEXT}"),
                "shorten it, or approve with a key",
            ));
        }
        self.client.send_message(user_id, text)
    }

    /// Waits up to `wait`, but at most 50 seconds, for something new. Then it returns every message
    /// of the last 48 hours, oldest first, whichever analysis fetched it. Telegram drops a message
    /// that nobody fetches within 24 hours.
    pub fn replies(&self, wait: Duration) -> Result<Vec<Message>> {
        let (started, wait) = (Instant::now(), wait.min(MAX_WAIT));
        let before = self.inbox.read()?;
        loop {
            let turn = self.inbox.try_turn()?;
            let messages = self.inbox.read()?;
            let has_news = messages.last() != before.last();
            if let Some(_turn) = turn {
                let left = wait.saturating_sub(started.elapsed());
                return self.fetch(if has_news { Duration::ZERO } else { left });
            }
            // Whoever has the turn fetches for everyone.
            if has_news || started.elapsed() >= wait.max(GRACE) {
                return Ok(messages);
            }
            thread::sleep(TICK);
        }
    }

    /// No offset is kept between calls: after a quiet week Telegram picks the next id at random,
    /// and an old offset could then confirm what nobody has read.
    fn fetch(&self, wait: Duration) -> Result<Vec<Message>> {
        let mut page = self.client.get_updates(None, wait)?;
        for _ in 0..MAX_PAGES {
            let Some(offset) = page.next_offset else { break };
            // Asking for the next page makes Telegram forget this one.
            self.inbox.add(page.messages)?;
            page = self.client.get_updates(Some(offset), Duration::ZERO)?;
        }
        self.inbox.read()
    }
}
