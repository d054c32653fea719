use dda_core::Result;
use dda_core::text::count;
use dda_snapshot::{Labels, Levels, Schema, Type};
use dda_workflow::Meta;
use serde_json::{Value, json};

use crate::context::Context;
use crate::reply::Reply;
use crate::text::{Text, size};

const FILES_SHOWN: usize = 10;
const CODES_SHOWN: usize = 12;

pub fn meta(context: &mut Context, alias: Option<&str>, columns: &[String]) -> Result<Reply> {
    let workdir = context.workdir()?;
    let host = context.host(&workdir)?;
    let (metas, levels) = match alias.filter(|_| !columns.is_empty()) {
        Some(alias) => {
            let (meta, levels) = dda_workflow::levels(&workdir, &host, alias, columns)?;
            (vec![meta], levels)
        }
        None => (dda_workflow::meta(&workdir, &host, alias)?, Vec::new()),
    };
    let mut reply = Reply::default();
    let described: Vec<_> = metas.iter().map(|meta| describe(meta, &mut reply.text)).collect();
    reply.json = match (alias, &described[..]) {
        (Some(_), [one]) => one.clone(),
        _ => json!({"sources": described}),
    };
    for (column, Levels { labels, withheld }) in &levels {
        reply.json["withheld"][column] = json!(withheld);
        context.notes.extend((*withheld > 0).then(|| {
            format!(
                "`{column}` has {} more, too rare to be shown; `expect` would not be met with this list",
                count(*withheld, "label")
            )
        }));
        reply.json["levels"][column] = json!(labels);
        // As JSON, which is YAML too, so that it can be pasted.
        reply.text.line(format_args!(
            "levels, for `expect` in the spec: {}: {{levels: {}}}",
            json!(column),
            json!(labels)
        ));
    }
    if !levels.is_empty() {
        context
            .notes
            .push("the journal now says that these labels were seen; that is no look".into());
    }
    Ok(reply)
}

pub fn table_json(schema: &Schema) -> Value {
    json!({"format": schema.format, "rows": schema.rows, "columns": schema.columns, "reading": schema.notes})
}

fn described(labels: &Labels) -> String {
    let codes = labels.codes.iter().map(|it| format!("{} = {}", it.code, it.label));
    let more = (labels.codes.len() > CODES_SHOWN).then(|| "… (--json has all)".into());
    let codes = Vec::from_iter(codes.take(CODES_SHOWN).chain(more)).join(", ");
    let of = labels.labels_of.as_ref().map(|name| format!("the labels of {name}"));
    let parts = [labels.label.clone(), of, Some(codes)].into_iter().flatten();
    Vec::from_iter(parts.filter(|part| !part.is_empty())).join("; ")
}

fn describe(meta: &Meta, text: &mut Text) -> Value {
    let Meta { alias, files, schema, locked } = meta;
    let shape = schema.as_ref().map_or(
        "no table, only files; `format` in the config makes it one, or `query` of a SQLite file"
            .into(),
        |schema| {
            format!("{}, {}", count(schema.rows, "row"), count(schema.columns.len(), "column"))
        },
    );
    text.line(format_args!("{alias}: {shape}{}", if *locked { ", as locked" } else { "" }));
    let query = schema.as_ref().and_then(|schema| schema.options.query.as_deref());
    if let Some(query) = query {
        text.line(format_args!(
            "  the answer to: {}",
            Vec::from_iter(query.split_whitespace()).join(" ")
        ));
    }
    let mut listed = Vec::new();
    for (index, (name, bytes)) in files.iter().enumerate() {
        let part = schema.as_ref().map(|schema| schema.parts[index].clone()).unwrap_or_default();
        if index < FILES_SHOWN && query.is_none() {
            let delimiter = part.delimiter.map(|delimiter| match part.spans {
                Some(_) => ", aligned with spaces".into(),
                None => format!(", split at {delimiter:?}"),
            });
            let sheet = part
                .sheet
                .as_ref()
                .map(|sheet| format!(", sheet {sheet} (of {})", part.sheets.join(", ")));
            text.line(format_args!(
                "  file {name}, {}{}",
                size(*bytes),
                sheet.or(delimiter).unwrap_or_default()
            ));
        }
        listed.push(json!({"name": name, "size": bytes, "delimiter": part.delimiter, "sheet": part.sheet, "sheets": part.sheets}));
    }
    if files.len() > FILES_SHOWN {
        text.line(format_args!("  and {} more", count(files.len() - FILES_SHOWN, "file")));
    }
    let mut json = schema
        .as_ref()
        .map_or(json!({"format": "raw", "rows": null, "columns": [], "reading": []}), table_json);
    (json["source"], json["locked"], json["files"]) = (json!(alias), json!(locked), json!(listed));
    json["query"] = json!(query);

    if let Some(schema) = schema {
        let columns = schema.columns.iter().map(|column| {
            let more = match column.kind {
                _ if column.pii => " (pseudonyms)".into(),
                _ if column.unit.is_some() => " (seconds)".into(),
                Type::Decimal { scale } => format!(" ({})", count(scale, "place")),
                Type::Timestamp { utc: true } => " (UTC)".into(),
                _ => String::new(),
            };
            [
                column.name.clone(),
                format!("{}{more}", column.kind.name()),
                described(&column.labels),
            ]
        });
        text.table("    ", &columns.collect::<Vec<_>>());
        for note in &schema.notes {
            text.line(format_args!("  - {note}"));
        }
    }
    json
}
