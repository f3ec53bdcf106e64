"""A loopback server that speaks the Hub's upload and download protocol, and enforces its card rules."""

import base64
import hashlib
import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import yaml

TOKEN = "hf_plantedTokenThatMustNotLeak"


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos, self.large_files = {}, {}
        self.fault = None


def card_errors(card):
    metadata = yaml.safe_load(card.split("---\n")[1])
    ids = [*metadata.get("base_model", []), *metadata.get("datasets", [])]
    return [
        *(
            f"{code} is no language"
            for code in metadata["language"]
            if code not in {"am", "ur", "en", "ha", "yo", "ig", "pcm"}
        ),
        *(f"{name} is no Hub id" for name in ids if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name)),
        *(["unknown licence"] if metadata["license"] not in {"apache-2.0", "unknown"} else []),
    ]


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, body, status=200, **headers):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def do_GET(self):
        hub, path = self.server, unquote(urlsplit(self.path).path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if path.startswith("/large/"):
            hub.large_files[path.removeprefix("/large/")] = body
            return self.reply({})
        if self.headers.get("Authorization") != f"Bearer {TOKEN}" or hub.fault == "login":
            return self.reply({"error": "Invalid credentials"}, 401)
        if path == "/api/whoami-v2":
            return self.reply({"name": "org"})
        if path == "/api/validate-yaml":
            errors = card_errors(json.loads(body)["content"])
            return self.reply({"errors": [{"message": error} for error in errors]}, 400 if errors else 200)
        if path == "/api/repos/create":
            asked = json.loads(body)
            name, new = (
                f"org/{asked['name']}",
                {"private": asked.get("visibility") == "private", "files": {}, "commits": 0},
            )
            return self.reply({"url": f"{hub.url}/{name}"}, 200 if hub.repos.setdefault(name, new) is new else 409)
        name, action = re.fullmatch(r"(?:/api/models)?/(org/[\w-]+)(.*)", path).groups()
        if name not in hub.repos:
            return self.reply({"error": "Repository not found"}, 404, X_Error_Code="RepoNotFound")
        self.on_repository(name, hub.repos[name], action, body)

    do_POST = do_PUT = do_HEAD = do_GET

    def on_repository(self, name, repo, action, body):
        hub, files = self.server, repo["files"]
        revision = hashlib.sha1(f"{name} {repo['commits']}".encode()).hexdigest()
        if action.startswith("/preupload"):
            modes = {file["path"]: "lfs" if file["size"] > 20_000 else "regular" for file in json.loads(body)["files"]}
            self.reply({"files": [{"path": p, "uploadMode": mode, "shouldIgnore": False} for p, mode in modes.items()]})
        elif action.endswith("/objects/batch"):
            objects = json.loads(body)["objects"]
            self.reply(
                {"objects": [o | {"actions": {"upload": {"href": f"{hub.url}/large/{o['oid']}"}}} for o in objects]}
            )
        elif action.startswith("/commit") and hub.fault:
            if hub.fault == "500":
                self.reply({"error": "Internal error"}, 500)
        elif action.startswith("/commit"):
            for line in map(json.loads, body.splitlines()):
                kind, value = line["key"], line["value"]
                if kind == "deletedFile":
                    del files[value["path"]]
                elif kind != "header":
                    files[value["path"]] = (
                        hub.large_files[value["oid"]] if kind == "lfsFile" else base64.b64decode(value["content"])
                    )
            repo["commits"] += 1
            self.reply({"commitUrl": f"{hub.url}/{name}/commit/{revision}", "commitOid": revision})
        elif action.startswith("/resolve"):
            content = files.get(action.split("/", 3)[3])
            if content is None:
                return self.reply({}, 404, X_Error_Code="EntryNotFound", X_Repo_Commit=revision)
            self.reply(content, ETag=f'"{hashlib.sha1(content).hexdigest()}"', X_Repo_Commit=revision)
        elif action.startswith("/tree"):
            folder = "".join(action.split("/", 3)[3:])
            found = {path: content for path, content in files.items() if path.startswith(folder)}
            self.reply(
                [
                    {"type": "file", "path": p, "size": len(c), "oid": hashlib.sha1(c).hexdigest()}
                    for p, c in found.items()
                ]
            )
        else:
            siblings = [{"rfilename": path} for path in files]
            self.reply({"id": name, "sha": revision, "private": repo["private"], "siblings": siblings})
