//! The page as Chromium sees it, served from a loopback port that notes every request.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, mpsc};

use serde_json::{Value, json};

use crate::fixture::{ANSWER, Fixture};
use crate::hostile::infested;
use crate::skip::skip;

const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync \
    --disable-background-networking --disable-component-update --no-proxy-server --timeout=120000 --dump-dom";

fn chromium() -> Option<PathBuf> {
    let path = std::env::var_os("PATH")?;
    let names = ["chromium", "chromium-browser"];
    std::env::split_paths(&path)
        .flat_map(|it| names.map(|name| it.join(name)))
        .find(|it| it.is_file())
}

fn is_root(own: &Path) -> bool {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::uid(&own.metadata().unwrap()) == 0;
    #[cfg(not(unix))]
    return !own.exists();
}

fn answer(mut stream: TcpStream, pages: &[(&str, String)], asked: &mpsc::Sender<String>) {
    let lines = BufReader::new(&stream).lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let Some(path) = head.first().and_then(|line| line.split(' ').nth(1)) else { return };
    asked.send(path.into()).unwrap();
    let body = pages.iter().find(|page| page.0 == path).map_or("", |page| &page.1);
    write!(stream, "HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n{body}").unwrap();
}

#[test]
fn hostile_text_makes_no_element_no_request_and_no_overflow() {
    let Some(chromium) = chromium() else { return skip("there is no chromium on PATH") };
    let text = format!(
        r#""></title></text></svg></pre><evil><img src=/leak onerror=x>{}"#,
        "W".repeat(120)
    );
    let (mut fixture, draft) = infested(&text);
    fixture.output(
        "plot.svg",
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="900" height="90"><script>fetch("/leak")</script><image href="/leak"/></svg>"#,
    );
    let hostile = fixture.html(&format!("{draft}{{{{ image baseline/plot.svg }}}}"));
    // Without its policy, the page shows what escaping alone achieves.
    let unguarded = hostile.replace("Content-Security-Policy", "none");
    let pages = Arc::new([
        ("/", include_str!("probe.html").to_owned()),
        ("/hostile", hostile),
        ("/rich", Fixture::new().html(ANSWER)),
        ("/unguarded", unguarded),
    ]);
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}/", listener.local_addr().unwrap());
    let (asked, requests) = mpsc::channel();
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let (pages, asked) = (pages.clone(), asked.clone());
            std::thread::spawn(move || answer(stream, &*pages, &asked));
        }
    });

    let home = tempfile::tempdir().unwrap();
    let output = Command::new(chromium)
        .env_clear()
        .envs([("HOME", home.path().into()), ("PATH", std::env::var_os("PATH").unwrap())])
        .args(FLAGS.split_whitespace())
        .args(is_root(home.path()).then_some("--no-sandbox"))
        .arg("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
        .arg(format!("--user-data-dir={}", home.path().display()))
        .arg(address)
        .output()
        .unwrap();
    let dom = String::from_utf8_lossy(&output.stdout);
    let found = dom.split("FOUND").nth(1).and_then(|it| serde_json::from_str::<Value>(it).ok());
    let expected = [false, true, true].map(|markup| {
        json!({
            "injected": 0, "ran": false, "overflow": 0, "styled": true, "deadLinks": 0,
            "brokenImages": 0, "untitled": 0, "showsMarkup": markup,
        })
    });
    assert_eq!(found, Some(json!(expected)), "{}", String::from_utf8_lossy(&output.stderr));
    let mut requests: Vec<_> = requests.try_iter().collect();
    requests.sort();
    assert_eq!(requests, ["/", "/hostile", "/rich", "/unguarded"]);
}
