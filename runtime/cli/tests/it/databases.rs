//! SQLite and PostgreSQL as sources, held against their own programs.

use serde_json::{Value, json};

use crate::lab::{CONFIG, Lab, Said, files_in};
use crate::postgres::{PASSWORD, Server, USER};

const SHOP: &str = "create table orders (id integer, total decimal(10,2), share real, paid boolean, day date, at datetime, note text); \
    insert into orders values (1, 19.99, 0.5, 1, '2024-01-02', '2024-01-02 10:00:00', ' Zebulon'), \
    (9007199254740993, 0.1, 2, 0, null, '2024-01-03T11:00:00', ''), (3, 5, '', null, '2024-03-04', null, null); \
    create table staff (email text); insert into staff values ('kim@example.org')";

impl Lab {
    fn sqlite(&self, sql: &str) -> String {
        let ended = self.command("sqlite3").args(["data/shop.sqlite", sql]).output().unwrap();
        assert!(ended.status.success(), "{}", String::from_utf8_lossy(&ended.stderr));
        String::from_utf8(ended.stdout).unwrap().trim().into()
    }

    fn asks(&self, place: &str, query: &str) {
        self.write(
            CONFIG,
            format!("version: 1\ndata_roots:\n  orders: {{{place}, query: {}}}\n", json!(query)),
        );
    }

    /// All of the locked table, as CSV.
    fn whole_table(&self) -> String {
        self.run("all.sql", "SELECT * FROM orders", "--why test").ok();
        let shown = self.dda_command("show all result.csv").output().unwrap();
        String::from_utf8(shown.stdout).unwrap()
    }
}

const FILE: &str = "paths: [data/shop.sqlite]";
const SERVER: &str = "url_env: SHOP_URL";

fn with_sqlite(query: &str, variant: &str) -> Lab {
    let lab = Lab::planned("a");
    lab.sqlite(SHOP);
    lab.asks(FILE, query);
    lab.write("variants/a.sql", variant);
    lab
}

fn with_server(server: &Server, query: &str) -> Lab {
    let mut lab = Lab::planned("a");
    lab.env = vec![("SHOP_URL", server.address("127.0.0.1"))];
    lab.asks(SERVER, query);
    lab.write("variants/a.sql", "SELECT count(*) AS n FROM orders");
    lab
}

fn types(meta: &Value) -> String {
    let columns = meta["columns"].as_array().unwrap().iter();
    Vec::from_iter(columns.map(|it| it["type"].as_str().unwrap())).join(" ")
}

#[test]
fn only_the_answer_of_sqlite_is_locked_and_a_copy_of_the_file_gives_it_again() {
    let query = "select *, id * 0.5 as half from orders where id > 0";
    let lab = with_sqlite(query, "SELECT sum(total) AS total FROM orders");
    let meta = lab.dda("meta orders --json").ok().hides("Zebulon").json();
    assert_eq!(types(&meta), "integer decimal float boolean date timestamp text float");
    let gone = lab.json("go");
    assert_eq!(
        gone["runs"][0]["figures"]["total"].to_string(),
        lab.sqlite("select sum(total) from orders")
    );
    assert!(lab.read("reports/answer.md").contains(query));
    assert!(
        files_in(&lab.store())
            .iter()
            .all(|(_, bytes)| !String::from_utf8_lossy(bytes).contains("kim@"))
    );

    lab.dda("export ../bare.zip --no-data").ok();
    lab.dda("verify ../bare.zip").exits(5);
    lab.sqlite("insert into staff values ('lee@example.org')");
    lab.dda("verify ../bare.zip --data orders=data/shop.sqlite").ok().says("verify: ok");
    lab.sqlite("update orders set total = 6 where id = 3");
    lab.dda("verify ../bare.zip --data orders=data/shop.sqlite")
        .exits(1)
        .says("not the locked data");
    lab.dda("lock --amend typo").ok().says("changes nothing");
    assert!(lab.whole_table().contains("9007199254740993,0.10,2"), "{}", lab.whole_table());
}

#[test]
fn a_query_that_was_tried_and_not_locked_is_in_the_report() {
    let lab =
        with_sqlite("select id from orders where total > 10", "SELECT count(*) AS n FROM orders");
    lab.dda("meta").ok().says("1 row");
    lab.asks(FILE, "select id from orders");
    lab.dda("go").ok();
    let report = lab.read("reports/answer.html");
    assert_eq!(report.matches("another query were counted").count(), 1);
    assert!(report.contains("where total &gt; 10"));
}

#[test]
fn sqlite_is_only_read_and_its_errors_show_no_value() {
    let lab = with_sqlite("", "");
    let before = std::fs::read(lab.path("data/shop.sqlite")).unwrap();
    for (query, words) in [
        ("delete from orders returning id", "only reads"),
        ("select 1; drop table orders", "only reads"),
        ("vacuum into 'copy.sqlite'", "only reads"),
        ("select * from odrers", "no such table: odrers"),
        ("select id from orders where \"idd\" > 1", "no such column"),
        ("select json_extract('{}', note) from orders", "failed on a value"),
    ] {
        lab.asks(FILE, query);
        lab.dda("lock").exits(2).says(words).hides("Zebulon");
    }
    assert_eq!(std::fs::read(lab.path("data/shop.sqlite")).unwrap(), before);
    lab.write("data/shop.sqlite", &before[..before.len() / 2]);
    lab.dda("meta").exits(2).says("cut short");
}

#[test]
fn a_second_query_is_no_way_round_pseudonyms() {
    let lab = with_sqlite("", "");
    for (query, is_refused) in [
        ("select email as e from staff", true),
        ("select * from staff", true),
        ("select count(*) as n from orders", false),
    ] {
        lab.asks(FILE, query);
        lab.write(
            CONFIG,
            lab.read(CONFIG)
                + &format!(
                    "  staff: {{{FILE}, query: select email from staff, pii_columns: [email]}}\n"
                ),
        );
        lab.dda("gate G1").exits(is_refused.into());
    }
}

#[test]
fn postgresql_gives_its_own_types_over_tls_and_no_secret_is_kept() {
    let Some(server) = Server::start() else { return };
    server.ask("create table orders (id int8, total numeric(12,2), exact numeric, share float8, paid bool, day date, at timestamptz, took interval, code char(4), note text, ever date); \
        insert into orders values (9007199254740993, 0.1, 12345678901234567890.123456789, 0.1234567890123456, true, '1890-01-02', '2024-01-02 10:00:00.000001+01', '1 day -00:00:01.5', 'ab', ' Zebulon', 'infinity'), \
        (null, null, null, null, null, null, null, null, null, null, null), (2, 0.2, 1, 1e300, false, '2024-02-29', '1890-01-01 00:00:00+00', '-2 hours', '', '', '2024-01-01')");
    let mut lab = with_server(
        &server,
        "select *, (select ssl from pg_stat_ssl where pid = pg_backend_pid()) as ssl from orders;",
    );
    let (address, root) = (server.address("localhost"), server.path("root.crt"));
    let hidden = |said: Said| {
        said.hides(PASSWORD).hides(USER).hides(&server.port.to_string()).hides("Zebulon")
    };
    for (address, words) in [
        (format!("{address}?sslmode=require"), "no authority that is trusted"),
        (
            format!("{}?sslrootcert={}", server.address("127.0.0.1"), root.display()),
            "not for its name",
        ),
        (address.replace("@", "x@"), "does not let that user in"),
        (format!("{address}x"), "no database of that name"),
        (format!("{address}?colour=red"), "does not hold a PostgreSQL address"),
        (String::new(), "SHOP_URL is not set"),
    ] {
        lab.env = vec![("SHOP_URL", address)];
        hidden(lab.dda("meta").exits(2).says(words));
    }
    lab.env =
        vec![("SHOP_URL", format!("{address}?sslmode=verify-full&sslrootcert={}", root.display()))];
    let meta = hidden(lab.dda("meta orders --json").ok()).json();
    assert_eq!(
        types(&meta),
        "integer decimal decimal float boolean date timestamp float text text text boolean"
    );
    hidden(lab.dda("go").ok());
    lab.dda("export ../all.zip").ok();
    let expected = "id,total,exact,share,paid,day,at,took,code,note,ever,ssl\n\
        9007199254740993,0.10,12345678901234567890.123456789,0.1234567890123456,true,1890-01-02,2024-01-02T09:00:00.000001Z,86398.5,ab, Zebulon,\"infinity\",true\n\
        ,,,,,,,,,,,true\n\
        2,0.20,1.000000000,1e+300,false,2024-02-29,1890-01-01T00:00:00Z,-7200.0,\"\",\"\",\"2024-01-01\",true\n";
    assert_eq!(lab.whole_table(), expected);
    for (path, bytes) in files_in(&lab.work).into_iter().chain(files_in(&lab.state)) {
        let text = String::from_utf8_lossy(&bytes);
        assert!(!text.contains(PASSWORD) && !text.contains(USER), "{}", path.display());
    }
    drop(server);
    lab.env.clear();
    lab.dda("verify ../all.zip").ok().says("verify: ok");
}

#[test]
fn postgresql_is_only_read_and_a_lost_connection_leaves_nothing() {
    let Some(server) = Server::start() else { return };
    server.ask("create table orders as select n as id, 'Zebulon' as note from generate_series(1, 20000) n; create sequence next");
    let lab = with_server(&server, "");
    for (query, words) in [
        ("delete from orders returning id", "only reads"),
        ("with gone as (delete from orders returning id) select * from gone", "only reads"),
        ("select nextval('next')", "only reads"),
        ("select 1; commit; drop table orders", "multiple commands"),
        ("select note::int from orders", "SQLSTATE 22P02"),
        (
            "select id, case when id = 15000 then pg_terminate_backend(pg_backend_pid()) end from orders",
            "connection was lost",
        ),
    ] {
        lab.asks(SERVER, query);
        lab.dda("lock").exits(2).says(words).hides("Zebulon");
        assert!(lab.kinds() == ["init"] && !lab.store().exists(), "{query}");
    }
    assert_eq!(server.ask("select count(*) from orders"), "20000");

    lab.asks(SERVER, "select id from orders");
    assert_eq!(lab.json("go")["runs"][0]["figures"]["n"], 20000);
    server.ask("insert into orders values (20001, '')");
    lab.dda("repeat ../next").ok();
    let next = lab.at(lab.outside("next"));
    let gone = next.dda("go --json").ok().says("has seen 20,000 rows").json();
    assert_eq!(gone["runs"][0]["figures"]["n"], 20001);
}
