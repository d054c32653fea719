//! HTTP servers on 127.0.0.1 for tests. Other crates include this file by path, so it uses only std
//! and serde_json.

#![allow(dead_code, clippy::unwrap_used, reason = "each test binary uses a part of this file")]

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::thread::{self, JoinHandle};
use std::time::{Duration, UNIX_EPOCH};

use serde_json::{Value, json};

#[derive(Clone, Debug)]
pub struct HttpRequest {
    pub path: String,
    /// By lower-case name.
    pub headers: BTreeMap<String, String>,
    pub body: Vec<u8>,
}

impl HttpRequest {
    /// `Null` if the body is not JSON.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    fn read(stream: &TcpStream) -> Option<Self> {
        let mut reader = BufReader::new(stream);
        let mut lines = reader.by_ref().lines().map_while(Result::ok);
        let path = lines.next()?.split(' ').nth(1)?.to_owned();
        let headers: BTreeMap<_, _> = lines
            .map_while(|line| {
                let (name, value) = line.split_once(':')?;
                Some((name.to_ascii_lowercase(), value.trim().to_owned()))
            })
            .collect();
        let mut body = vec![0; headers.get("content-length").map_or(Ok(0), |n| n.parse()).ok()?];
        reader.read_exact(&mut body).ok()?;
        Some(Self { path, headers, body })
    }
}

#[derive(Clone, Debug)]
pub struct HttpResponse {
    status: u16,
    headers: String,
    body: Vec<u8>,
    delay: Duration,
    is_whole: bool,
}

impl HttpResponse {
    pub fn json(status: u16, body: Value) -> Self {
        Self::bytes(status, "application/json", body.to_string().into_bytes())
    }

    pub fn bytes(status: u16, content_type: &str, body: Vec<u8>) -> Self {
        Self { status, headers: String::new(), body, delay: Duration::ZERO, is_whole: true }
            .header("content-type", content_type)
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers += &format!("{name}: {value}\r\n");
        self
    }

    pub fn delayed(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    /// Announces the whole body, and hangs up after half of it.
    pub fn cut_short(self) -> Self {
        Self { is_whole: false, ..self }
    }

    fn write(&self, mut stream: &TcpStream) -> io::Result<()> {
        thread::sleep(self.delay);
        let (status, headers, length) = (self.status, &self.headers, self.body.len());
        let head = format!(
            "HTTP/1.1 {status} Status\r\n{headers}content-length: {length}\r\n\
             connection: close\r\n\r\n"
        );
        stream.write_all(head.as_bytes())?;
        stream.write_all(&self.body[..if self.is_whole { length } else { length / 2 }])
    }
}

/// Serves each connection on a thread of its own, until it is dropped.
pub struct Server {
    address: SocketAddr,
    requests: Arc<Mutex<Vec<HttpRequest>>>,
    stopped: Arc<AtomicBool>,
    acceptor: Option<JoinHandle<()>>,
}

impl Server {
    pub fn start(handler: impl Fn(&HttpRequest) -> HttpResponse + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let requests = Arc::new(Mutex::new(Vec::new()));
        let stopped = Arc::new(AtomicBool::new(false));
        let (log, stop) = (requests.clone(), stopped.clone());
        let serve = Arc::new(move |stream: TcpStream| {
            if let Some(request) = HttpRequest::read(&stream) {
                log.lock().unwrap().push(request.clone());
                // The client may have given up by now.
                let _ = handler(&request).write(&stream);
            }
        });
        let acceptor = thread::spawn(move || {
            for stream in listener.incoming().flatten().take_while(|_| !stop.load(Ordering::SeqCst))
            {
                let serve = serve.clone();
                thread::spawn(move || serve(stream));
            }
        });
        Self { address, requests, stopped, acceptor: Some(acceptor) }
    }

    /// Without a slash at its end.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn requests(&self) -> Vec<HttpRequest> {
        self.requests.lock().unwrap().clone()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stopped.store(true, Ordering::SeqCst);
        // One last connection wakes the acceptor.
        if let (Ok(_), Some(acceptor)) = (TcpStream::connect(self.address), self.acceptor.take()) {
            let _ = acceptor.join();
        }
    }
}

/// `sendMessage` and `getUpdates`, as the Bot API documents them. Every user has pressed Start.
pub struct FakeTelegram {
    server: Server,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    chats: Mutex<Chats>,
    changed: Condvar,
}

#[derive(Default)]
struct Chats {
    sent: Vec<(i64, String)>,
    /// Unconfirmed, each with the time it came.
    updates: Vec<(i64, Value)>,
    last_update_id: i64,
    last_message_id: i64,
    polls: u64,
    has_webhook: bool,
}

impl FakeTelegram {
    pub fn start(token: &str) -> Self {
        let shared = Arc::new(Shared::default());
        let (state, prefix) = (shared.clone(), format!("/bot{token}/"));
        let server = Server::start(move |request| match request.path.strip_prefix(&prefix) {
            Some("sendMessage") => state.send_message(&request.json()),
            Some("getUpdates") => state.get_updates(&request.json()),
            Some(_) => refusal(404, "Not Found"),
            None => refusal(401, "Unauthorized"),
        });
        Self { server, shared }
    }

    pub fn url(&self) -> String {
        self.server.url()
    }

    pub fn requests(&self) -> Vec<HttpRequest> {
        self.server.requests()
    }

    /// What the bot sent, and to whom.
    pub fn sent(&self) -> Vec<(i64, String)> {
        self.shared.chats().sent.clone()
    }

    pub fn user_says(&self, user_id: i64, text: &str) {
        self.deliver("message", user_id, json!({"text": text}));
    }

    /// Queues an update of any `kind`, with `fields` laid over those of a plain message.
    pub fn deliver(&self, kind: &str, user_id: i64, fields: Value) {
        let mut chats = self.shared.chats();
        let mut message = chats.message(user_id);
        message["from"] = json!({"id": user_id, "is_bot": false, "first_name": "Someone"});
        for (name, value) in fields.as_object().unwrap() {
            message[name] = value.clone();
        }
        chats.last_update_id += 1;
        let update = json!({"update_id": chats.last_update_id, kind: message});
        chats.updates.push((now(), update));
        self.shared.changed.notify_all();
    }

    pub fn unconfirmed(&self) -> usize {
        self.shared.chats().updates.len()
    }

    /// Sets or removes a webhook, which makes `getUpdates` answer 409.
    pub fn conflict(&self, on: bool) {
        self.shared.chats().has_webhook = on;
    }
}

impl Chats {
    fn message(&mut self, chat_id: i64) -> Value {
        self.last_message_id += 1;
        let chat = json!({"id": chat_id, "type": "private"});
        json!({"message_id": self.last_message_id, "date": now(), "chat": chat})
    }
}

impl Shared {
    fn chats(&self) -> MutexGuard<'_, Chats> {
        self.chats.lock().unwrap()
    }

    fn send_message(&self, arguments: &Value) -> HttpResponse {
        let Some(chat_id) = arguments["chat_id"].as_i64() else {
            return refusal(400, "Bad Request: chat not found");
        };
        let text = arguments["text"].as_str().unwrap_or_default();
        match text.encode_utf16().count() {
            0 => refusal(400, "Bad Request: message text is empty"),
            4097.. => refusal(400, "Bad Request: message is too long"),
            _ => {
                let mut chats = self.chats();
                chats.sent.push((chat_id, text.to_owned()));
                let mut message = chats.message(chat_id);
                message["text"] = text.into();
                success(message)
            }
        }
    }

    fn get_updates(&self, arguments: &Value) -> HttpResponse {
        let mut chats = self.chats();
        if chats.has_webhook {
            return refusal(409, "Conflict: can't use getUpdates method while webhook is active");
        }
        let offset = arguments["offset"].as_i64().unwrap_or(0);
        chats.updates.retain(|(came, update)| {
            update["update_id"].as_i64() >= Some(offset) && now() - came < 24 * 60 * 60
        });
        // A new poll ends the one that is waiting.
        chats.polls += 1;
        self.changed.notify_all();
        let poll = chats.polls;
        let wait = Duration::from_secs(arguments["timeout"].as_u64().unwrap_or(0));
        let is_idle = |chats: &mut Chats| chats.updates.is_empty() && chats.polls == poll;
        let (chats, _) = self.changed.wait_timeout_while(chats, wait, is_idle).unwrap();
        if chats.polls != poll {
            return refusal(409, "Conflict: terminated by other getUpdates request");
        }
        let limit = arguments["limit"].as_u64().unwrap_or(100).clamp(1, 100) as usize;
        success(chats.updates.iter().take(limit).map(|(_, update)| update.clone()).collect())
    }
}

fn success(result: Value) -> HttpResponse {
    HttpResponse::json(200, json!({"ok": true, "result": result}))
}

fn refusal(status: u16, description: &str) -> HttpResponse {
    let body = json!({"ok": false, "error_code": status, "description": description});
    HttpResponse::json(status, body)
}

fn now() -> i64 {
    UNIX_EPOCH.elapsed().unwrap().as_secs().cast_signed()
}
