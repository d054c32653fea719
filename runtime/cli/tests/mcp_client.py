"""Takes an analysis from `init` to `archive` through `dda mcp`, in the current folder."""

import asyncio
import os
import sys
from pathlib import Path

from mcp import ClientSession, MCPError, StdioServerParameters, stdio_client

CONFIG = "version: 1\ndata_roots: {orders: {paths: [data/orders.csv]}}\n"
FOR_PEOPLE = {"approve", "approver_add", "allow", "guards", "review_submit", "stop", "install"}


async def builder(session, tools):
    async def call(tool, ok=True, **arguments):
        result = await session.call_tool(tool, arguments)
        assert result.is_error != ok, result
        return result.structured_content

    assert tools["run"].input_schema["properties"]["all"]["type"] == "boolean"
    stage = tools["review_run"].input_schema["properties"]["stage"]
    assert stage["enum"] == ["teardown", "results"]
    await call("init")
    refusal = await call("lock", ok=False)
    assert refusal["exit_code"] == 1 and refusal["error"]["remedy"]
    Path(".analysis/config.yaml").write_text(CONFIG)
    Path("spec.md").replace(".analysis/spec.md")
    Path("a.wat").replace("variants/a.wat")
    assert (await call("meta", alias="orders"))["rows"] == 2
    assert (await call("rehearse", file="variants/a.wat"))["synthetic"]
    assert (await call("lock"))["label"] == "pre-data"
    assert (await call("run", all=True))["runs"][0]["figures"] == {"n": 1}
    extra = await call("run", variant="a", file="variants/a.wat", param=["k=1"], why="--help; $(x)")
    assert extra["runs"][0]["why"] == "--help; $(x)"
    assert "no variant or run" in (await call("show", ok=False, variant="--help"))["error"]["cause"]
    assert "wrong type" in (await call("run", ok=False, all="yes"))["error"]["cause"]
    assert "no parameter" in (await call("status", ok=False, wait="9"))["error"]["cause"]
    assert (await call("verify"))["replayed"] == 2
    await call("report")
    await call("archive")


async def judge(session, tools):
    assert not {"run", "lock", "report", "recover", "export"} & tools.keys()
    assert all(tool.annotations.read_only_hint for tool in tools.values())
    assert "levels" not in tools["meta"].input_schema["properties"]
    assert (await session.call_tool("gate", {"gate": "G9"})).structured_content["pass"]
    try:
        await session.call_tool("lock", {})
    except MCPError as error:
        assert "no tool" in str(error)
    else:
        raise AssertionError("a judge locked")


async def main():
    for seat in (builder, judge):
        arguments = ["mcp", "--seat", seat.__name__]
        server = StdioServerParameters(command=sys.argv[1], args=arguments, env=dict(os.environ))
        async with stdio_client(server) as streams, ClientSession(*streams) as session:
            await session.initialize()
            tools = {tool.name: tool for tool in (await session.list_tools()).tools}
            assert not FOR_PEOPLE & tools.keys()
            await seat(session, tools)
    print("driven")


asyncio.run(main())
