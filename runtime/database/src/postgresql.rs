//! PostgreSQL. The rows come through a cursor, as the server itself spells them.

use dda_core::{Error, Result};
use dda_snapshot::{QueryColumn, Type, Unit};
use postgres::types::Type as Declared;
use postgres::{Column, IsolationLevel, SimpleQueryMessage};

use crate::address::connect;
use crate::answer::{Answer, not_one_query, scale_of};

/// These change how values are written, and not what a query gives. The time zone would.
const SETTINGS: &str = "set local DateStyle = 'ISO'; set local IntervalStyle = 'iso_8601'; \
    set local extra_float_digits = 3; set local bytea_output = 'hex'; set local cursor_tuple_fraction = 1";
const BYTES_A_FETCH: usize = 4 << 20;
const MOST_ROWS_A_FETCH: usize = 4096;

fn column(column: &Column) -> QueryColumn {
    let kind = match *column.type_() {
        Declared::INT2 | Declared::INT4 | Declared::INT8 | Declared::OID => Type::Integer,
        Declared::FLOAT4 | Declared::FLOAT8 | Declared::INTERVAL => Type::Float,
        // Its modifier is 4 more than its precision and its scale, in 16 bits each.
        Declared::NUMERIC => {
            let scale =
                column.type_modifier().checked_sub(4).filter(|it| *it >= 0).map(|it| it & 0xffff);
            Type::Decimal { scale: scale.filter(|it| *it <= 38).unwrap_or(0) as u8 }
        }
        Declared::BOOL => Type::Boolean,
        Declared::DATE => Type::Date,
        Declared::TIMESTAMP => Type::Timestamp { utc: false },
        Declared::TIMESTAMPTZ => Type::Timestamp { utc: true },
        _ => Type::Text,
    };
    let unit = (*column.type_() == Declared::INTERVAL).then_some(Unit::Seconds);
    QueryColumn { name: column.name().into(), kind, unit }
}

/// Once the query is planned, the server's message may quote a value.
fn failed(error: postgres::Error, is_running: bool) -> Error {
    let Some(said) = error
        .as_db_error()
        .filter(|it| !["08", "57P"].iter().any(|lost| it.code().code().starts_with(lost)))
    else {
        return Error::input(
            "the connection was lost before the last row, and nothing was kept",
            "run the command again",
        );
    };
    let code = said.code().code();
    match &code[..2.min(code.len())] {
        "25" => not_one_query(),
        _ if !is_running => Error::input(
            format!("the server refuses the query: {}", said.message()),
            "correct `query` in the config",
        ),
        class => Error::input(
            format!(
                "the query failed with SQLSTATE {code}; the server's message is not shown, as it may quote a value"
            ),
            match class {
                "22" => "look for a cast, a division or a function that some values do not suit",
                "42" => "check that the user may read all that the query names",
                "57" | "53" => "the server ended it for its time or its size; ask for less",
                _ => "look that code up in PostgreSQL's manual",
            },
        ),
    }
}

pub fn ask(variable: &str, query: &str, answer: &mut Answer) -> Result<Vec<QueryColumn>> {
    let (before, meanwhile) = (|error| failed(error, false), |error| failed(error, true));
    let mut client = connect(variable)?;
    let begun =
        client.build_transaction().isolation_level(IsolationLevel::RepeatableRead).read_only(true);
    let mut transaction = begun.start().map_err(before)?;
    transaction.batch_execute(SETTINGS).map_err(before)?;
    // A prepared statement is only one, and a cursor takes none that writes.
    let statement = transaction.prepare(query).map_err(before)?;
    let cursor = transaction.prepare(&format!("declare answer no scroll cursor for {query}"));
    let cursor =
        cursor.ok().filter(|_| statement.params().is_empty() && !statement.columns().is_empty());
    transaction.execute(&cursor.ok_or_else(not_one_query)?, &[]).map_err(meanwhile)?;

    let mut columns: Vec<_> = statement.columns().iter().map(column).collect();
    let mut wanted = 1;
    loop {
        let (mut rows, mut widest) = (0, 1);
        for message in
            transaction.simple_query(&format!("fetch {wanted} from answer")).map_err(meanwhile)?
        {
            let SimpleQueryMessage::Row(row) = message else { continue };
            let mut cells = Vec::new();
            for (at, (column, declared)) in columns.iter_mut().zip(statement.columns()).enumerate()
            {
                let cell = row.try_get(at).map_err(meanwhile)?;
                if let (Type::Decimal { scale }, Some(number)) = (&mut column.kind, cell) {
                    *scale = scale_of(number).max(*scale);
                }
                // The server itself takes the padding of char(n) for nothing.
                let is_padded = *declared.type_() == Declared::BPCHAR;
                cells.push(
                    cell.map(|text| if is_padded { text.trim_end_matches(' ') } else { text }),
                );
            }
            answer.add(&cells)?;
            (rows, widest) =
                (rows + 1, widest.max(cells.iter().map(|it| 8 + it.map_or(0, str::len)).sum()));
        }
        if rows < wanted {
            return transaction.rollback().map_err(meanwhile).map(|()| columns);
        }
        wanted = (BYTES_A_FETCH / widest).clamp(1, MOST_ROWS_A_FETCH.min(wanted * 8));
    }
}
