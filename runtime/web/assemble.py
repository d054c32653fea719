"""Makes one HTML file of the page. Usage: assemble.py CHECKER.wasm SCRIPTS OUT.html"""

import base64
import gzip
import hashlib
import sys
from pathlib import Path

HERE = Path(__file__).parent
STYLES = ["../report/src/write/page.css", "../report/src/chart/chart.css", "page/page.css"]


def allowed(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def main() -> None:
    checker, scripts, out = map(Path, sys.argv[1:])
    style = "".join((HERE / file).read_text("utf-8") for file in STYLES)
    page, worker = ((scripts / f"{name}.js").read_text("utf-8") for name in ("page", "worker"))
    packed = base64.b64encode(gzip.compress(checker.read_bytes(), mtime=0)).decode()
    parts = {
        "@POLICY@": f"default-src 'none'; script-src {allowed(page)} 'wasm-unsafe-eval'; "
        f"style-src {allowed(style)}; worker-src blob:; img-src data:; base-uri 'none'; "
        "form-action 'none'",
        "@STYLE@": f"<style>{style}</style>",
        "@SCRIPTS@": f'<script id="checker" type="text/plain">{packed}</script>\n'
        f'<script id="worker" type="text/plain">{worker}</script>\n<script>{page}</script>',
    }
    html = (HERE / "page/template.html").read_text("utf-8")
    for mark, part in parts.items():
        html = html.replace(mark, part)
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_bytes(html.encode())


main()
