//! An MCP server over stdio whose tools are dda's own commands. Each call runs the binary with
//! `--json`, so a tool does exactly what its command does.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use dda_core::{Error, Result};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, Implementation, JsonObject,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::{Value, json};

const INSTRUCTIONS: &str = "dda makes a data analysis provable. `init` begins one from data, code and a question; \
    `go` then takes every step up to the report, is safe to repeat, and says what is next. Never read a \
    source's files yourself: `meta` gives names and types, and `rehearse` tries a variant on made-up data. State \
    only numbers that a run recorded, and say that work is done only after `verify` or `report` has passed. When a \
    step waits for a person, tell the person its remedy: approval is theirs, and no tool gives it.";

/// One of dda's commands, offered as a tool.
pub struct Tool {
    /// Such as `["review", "run"]`.
    pub words: Vec<String>,
    /// Its description for the agent.
    pub about: String,
    /// Told to the client as a hint.
    pub read_only: bool,
    /// Those without a flag in the order of the command line.
    pub parameters: Vec<Parameter>,
}

/// One argument of a tool.
pub struct Parameter {
    /// Its key in the call.
    pub name: String,
    /// Its description for the agent.
    pub about: String,
    /// `None` if it is given by its place.
    pub flag: Option<String>,
    /// What values it takes.
    pub shape: Shape,
    /// Whether the schema demands it.
    pub required: bool,
}

/// What values a parameter takes.
pub enum Shape {
    /// True or false.
    Switch,
    /// One of these, or any text if there are none.
    Text(Vec<String>),
    /// Any number of texts.
    List,
}

impl Tool {
    fn name(&self) -> String {
        self.words.join("_").replace('-', "_")
    }

    fn described(&self) -> rmcp::model::Tool {
        let properties = self.parameters.iter().map(|parameter| {
            let mut schema = match &parameter.shape {
                Shape::Switch => json!({"type": "boolean"}),
                Shape::Text(choices) if choices.is_empty() => json!({"type": "string"}),
                Shape::Text(choices) => json!({"type": "string", "enum": choices}),
                Shape::List => json!({"type": "array", "items": {"type": "string"}}),
            };
            schema["description"] = parameter.about.as_str().into();
            (parameter.name.clone(), schema)
        });
        let required = self
            .parameters
            .iter()
            .filter(|parameter| parameter.required)
            .map(|parameter| &parameter.name);
        let schema = [
            ("type", json!("object")),
            ("properties", Value::Object(properties.collect())),
            ("required", json!(required.collect::<Vec<_>>())),
            ("additionalProperties", json!(false)),
        ];
        let schema: JsonObject =
            schema.into_iter().map(|(key, value)| (key.into(), value)).collect();
        rmcp::model::Tool::new(self.name(), self.about.clone(), schema)
            .annotate(ToolAnnotations::new().read_only(self.read_only))
    }

    /// A value is never a word of its own before `--`, so it cannot pose as a flag.
    fn command_line(&self, mut given: JsonObject) -> Result<Vec<String>> {
        let wrong =
            |cause: String| Error::input(cause, format!("see the schema of `{}`", self.name()));
        let (mut flags, mut operands) = (self.words.clone(), vec!["--".to_owned()]);
        let mut skipped = None;
        for Parameter { name, flag, shape, .. } in &self.parameters {
            let values = match (shape, given.remove(name).filter(|value| !value.is_null())) {
                (_, None) | (Shape::Switch, Some(Value::Bool(false))) => {
                    skipped = skipped.or(flag.is_none().then_some(name));
                    continue;
                }
                (Shape::Switch, Some(Value::Bool(true))) => {
                    flags.extend(flag.iter().map(|flag| format!("--{flag}")));
                    continue;
                }
                (Shape::Text(_), Some(text @ Value::String(_))) => vec![text],
                (Shape::List, Some(Value::Array(list))) if list.iter().all(Value::is_string) => {
                    list
                }
                _ => return Err(wrong(format!("`{name}` is of the wrong type"))),
            };
            for value in values.iter().filter_map(Value::as_str) {
                match (flag, skipped) {
                    (Some(flag), _) => flags.push(format!("--{flag}={value}")),
                    (None, None) => operands.push(value.into()),
                    (None, Some(skipped)) => {
                        return Err(wrong(format!("`{name}` needs `{skipped}`")));
                    }
                }
            }
        }
        match given.keys().next() {
            Some(unknown) => Err(wrong(format!("there is no parameter `{unknown}`"))),
            None => Ok([flags, vec!["--json".into()], operands].concat()),
        }
    }
}

struct Server {
    binary: PathBuf,
    folder: PathBuf,
    tools: Vec<Tool>,
}

impl Server {
    async fn call(&self, tool: &Tool, arguments: JsonObject) -> Result<Value> {
        let mut command = Command::new(&self.binary);
        command.args(tool.command_line(arguments)?).current_dir(&self.folder).stdin(Stdio::null());
        let failed = |problem: String| {
            Error::input(format!("dda gave no answer: {problem}"), "call `doctor`")
        };
        let output = tokio::task::spawn_blocking(move || command.output()).await;
        let output = output
            .map_err(|error| failed(error.to_string()))?
            .map_err(|error| failed(error.to_string()))?;
        let mut reply: JsonObject = serde_json::from_slice(&output.stdout)
            .map_err(|_| failed(String::from_utf8_lossy(&output.stderr).into()))?;
        reply.insert("exit_code".into(), output.status.code().into());
        Ok(reply.into())
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("dda", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.tools.iter().map(Tool::described).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool = self.tools.iter().find(|tool| tool.name() == request.name);
        let tool = tool.ok_or_else(|| {
            ErrorData::invalid_params(format!("this role has no tool `{}`", request.name), None)
        })?;
        let reply = self.call(tool, request.arguments.unwrap_or_default()).await;
        let reply = reply.unwrap_or_else(
            |error| json!({"ok": false, "exit_code": error.kind.exit_code(), "error": error}),
        );
        Ok(if reply["ok"] == true {
            CallToolResult::structured(reply)
        } else {
            CallToolResult::structured_error(reply)
        }
        .into())
    }
}

/// Serves until the client closes its end. `binary` is dda, and is run in `folder`.
pub fn serve(binary: PathBuf, folder: PathBuf, tools: Vec<Tool>) -> Result<()> {
    let failed = |problem: String| {
        Error::input(
            format!("the MCP session ended: {problem}"),
            "start `dda mcp` from an MCP client, over stdio",
        )
    };
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build()
        .map_err(|error| failed(error.to_string()))?;
    runtime.block_on(async {
        let running = Server { binary, folder, tools }
            .serve(rmcp::transport::stdio())
            .await
            .map_err(|error| failed(error.to_string()))?;
        running.waiting().await.map(drop).map_err(|error| failed(error.to_string()))
    })
}
