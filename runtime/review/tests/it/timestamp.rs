use dda_review::post_timestamp_query;

use crate::loopback::{HttpResponse, Server};

const REPLY: [u8; 4] = [0x30, 2, 0xff, 0];

fn reply(status: u16, body: &[u8]) -> HttpResponse {
    HttpResponse::bytes(status, "application/timestamp-reply", body.to_vec())
}

#[test]
fn the_bytes_travel_unchanged() {
    let server = Server::start(|_| reply(200, &REPLY));
    let url = format!("{}/tsr/?policy=1", server.url());
    assert_eq!(post_timestamp_query(&url, &[0x30, 0]).unwrap(), REPLY);
    let sent = &server.requests()[0];
    assert_eq!((&*sent.path, &*sent.body), ("/tsr/?policy=1", &[0x30, 0][..]));
    assert_eq!(sent.headers["content-type"], "application/timestamp-query");
}

#[test]
fn anything_else_is_an_error() {
    for (response, cause) in [
        (reply(200, b"<html>"), "not a timestamp"),
        (reply(200, b""), "not a timestamp"),
        (reply(200, &REPLY).cut_short(), "broke off"),
        (reply(503, b"busy"), "HTTP 503: busy"),
    ] {
        let server = Server::start(move |_| response.clone());
        let error = post_timestamp_query(&server.url(), &[0x30, 0]).unwrap_err();
        assert!(error.cause.contains(cause), "{error}");
    }
    assert!(post_timestamp_query("origin", &[]).unwrap_err().cause.contains("not an http"));
}
