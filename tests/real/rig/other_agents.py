"""The real Codex, Gemini CLI, Copilot CLI, Qwen Code and OpenCode: their settings, screens and tools."""

import json
import re
import time
from collections.abc import Callable
from typing import ClassVar

from . import tools
from .claude import Session
from .home import Home
from .other_model import Call, OtherModel
from .server import Json
from .waiting import wait_for

OPTIONS = [{"label": "Postgres", "description": "A server"}, {"label": "SQLite", "description": "A file"}]
QUESTION = {"question": "Which database?", "header": "Database", "options": OPTIONS}
# These programs drop a key that comes right behind a text or a dialog, so it is pressed again after this.
KEY_IS_LOST_AFTER = 4.0


class Agent:
    name: ClassVar[str]
    title: ClassVar[str]
    # The file that `install` writes, below HOME.
    hooks_file: ClassVar[str]
    # The words before the prompt in a run with no terminal.
    headless: ClassVar[list[str]]
    # Patterns for the screen: once a prompt can be typed, and while an approval or a question is open.
    ready: ClassVar[str]
    approval: ClassVar[str]
    question: ClassVar[str]

    def __init__(self, home: Home, model: OtherModel) -> None:
        self.home, self.model = home, model
        self.sessions: list[Session] = []
        for program in ("node/bin/node", f"agents/node_modules/.bin/{self.name}"):
            link = home.bin / program.rpartition("/")[2]
            if not link.exists():
                link.symlink_to(tools.installed(program))
        self.set_up()

    def set_up(self) -> None:
        raise NotImplementedError

    def shell(self, command: str) -> Call:
        raise NotImplementedError

    def write(self, name: str) -> Call:
        raise NotImplementedError

    def ask(self) -> Call:
        raise NotImplementedError

    def delegate(self, prompt: str) -> Call:
        raise NotImplementedError

    def write_json(self, relative: str, value: Json) -> None:
        """With CRLF and no last newline, as a file from Windows may be."""
        self.home.write(relative, json.dumps(value, indent=2).replace("\n", "\r\n"))

    def start(self, *arguments: str) -> Session:
        session = Session(self.home, f"{self.name}{len(self.sessions)}", [self.name, *arguments], {})
        self.sessions.append(session)
        self.wait_until_ready(session)
        return session

    def wait_until_ready(self, session: Session) -> None:
        session.wait_for_screen(self.ready)

    def run(self, prompt: str, *options: str) -> str:
        """One prompt with no terminal. Returns all that it printed."""
        done = self.home.run(self.name, *self.headless, prompt, *options, check=False)
        return done.stdout + done.stderr

    def say(self, session: Session, prompt: str) -> None:
        """Types a prompt, and returns once the model has it."""
        session.tmux("send-keys", "-l", prompt)
        session.wait_for_screen(re.escape(prompt).replace("\\ ", " "))
        press_until(session, "Enter", "the model to hear the prompt", lambda: self.model.most_heard(prompt))

    def answer(self, session: Session, dialog: str, key: str) -> float:
        """Presses `key` in the dialog, and returns the Unix time of the press that closed it."""
        session.wait_for_screen(dialog)
        return press_until(session, key, "the dialog to close", lambda: not shows(session, dialog))


def shows(session: Session, pattern: str) -> bool:
    return bool(re.search(pattern, " ".join(session.tmux("capture-pane", "-p", "-J").split())))


def press_until(session: Session, key: str, what: str, has_worked: Callable[[], object]) -> float:
    """Returns the Unix time of the last press."""
    next_press, pressed_at = time.time() + 0.6, 0.0

    def step() -> float | None:
        nonlocal next_press, pressed_at
        if pressed_at and has_worked():
            return pressed_at
        if time.time() > next_press:
            pressed_at = session.press(key)
            next_press = pressed_at + KEY_IS_LOST_AFTER
        return None

    return wait_for(what, step)


class Codex(Agent):
    name, title, hooks_file = "codex", "Codex", ".codex/hooks.json"
    headless: ClassVar = ["exec"]
    ready, approval, question = "Ask Codex.*· ~/shop", "Would you like to", "to submit"

    def set_up(self) -> None:
        self.home.env["MOCK_API_KEY"] = "dummy"
        self.write_json(".codex/app-server-daemon/settings.json", {"updater": {"autoUpdateEnabled": False}})
        self.home.write(
            ".codex/config.toml",
            f"""
            model = "mock"
            model_provider = "mock"
            approval_policy = "on-request"
            sandbox_mode = "read-only"
            check_for_update_on_startup = false
            analytics.enabled = false
            feedback.enabled = false
            features = {{ daemon_updates = false, plugins = false, apps = false }}
            projects."{self.home.project}".trust_level = "trusted"

            [model_providers.mock]
            name = "mock"
            base_url = "{self.model.address}/v1"
            env_key = "MOCK_API_KEY"
            request_max_retries = 0
            stream_max_retries = 0
            """,
        )

    def wait_until_ready(self, session: Session) -> None:
        """Approves the hooks as a user does, if this is the first start."""
        if "trusted_hash" not in (self.home.path / ".codex/config.toml").read_text():
            session.wait_for_screen("Trust all")
            press_until(session, "Down", "the choice to move", lambda: shows(session, "\u203a 2. Trust all"))
            self.answer(session, "Trust all", "Enter")
        session.wait_for_screen(self.ready)

    def shell(self, command: str) -> Call:
        asks = {"sandbox_permissions": "require_escalated", "justification": "May I?"}
        return Call("exec_command", {"cmd": command, "yield_time_ms": 30_000, **asks})

    def write(self, name: str) -> Call:
        """The file is the second of a patch."""
        patch = f"*** Begin Patch\n*** Add File: first.txt\n+a\n*** Add File: {name}\n+A=1\n*** End Patch\n"
        return Call("exec_command", {"cmd": f"apply_patch <<'END'\n{patch}END"})

    def ask(self) -> Call:
        return Call("message_user.request_user_input", {"questions": [{"id": "db", **QUESTION}]})

    def delegate(self, prompt: str) -> Call:
        return Call("multi_agent_v1.spawn_agent", {"message": prompt})


class Gemini(Agent):
    name, title, hooks_file = "gemini", "Gemini", ".gemini/settings.json"
    headless: ClassVar = ["-p"]
    ready, approval, question = "Type your message", "Allow once", "Enter to select"

    def set_up(self) -> None:
        self.home.env |= {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": self.model.address}
        self.write_json(".gemini/trustedFolders.json", {str(self.home.project): "TRUST_FOLDER"})
        settings = {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "model": {"name": "gemini-2.5-flash"},
        }
        self.write_json(self.hooks_file, settings)

    def shell(self, command: str) -> Call:
        return Call("run_shell_command", {"command": command})

    def write(self, name: str) -> Call:
        return Call("write_file", {"file_path": str(self.home.project / name), "content": "A=1\n"})

    def ask(self) -> Call:
        return Call("ask_user", {"questions": [{"type": "choice", **QUESTION}]})

    def delegate(self, prompt: str) -> Call:
        return Call("invoke_agent", {"agent_name": "generalist", "prompt": prompt})


class Copilot(Agent):
    name, title, hooks_file = "copilot", "Copilot", ".copilot/hooks/hookhail.json"
    headless: ClassVar = ["-p"]
    ready, approval, question = r"/ commands|\? help", "Do you want to", "Copilot needs information"

    def set_up(self) -> None:
        self.home.env |= {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_BASE_URL": f"{self.model.address}/v1",
            "COPILOT_PROVIDER_API_KEY": "dummy",
            "COPILOT_MODEL": "mock",
        }
        self.write_json(".copilot/config.json", {"trustedFolders": [str(self.home.project)]})
        self.write_json(".copilot/settings.json", {"banner": "never"})

    def shell(self, command: str) -> Call:
        return Call("bash", {"command": command, "description": "Do the work", "initial_wait": 120})

    def write(self, name: str) -> Call:
        return Call("create", {"path": str(self.home.project / name), "file_text": "A=1\n"})

    def ask(self) -> Call:
        form = {"properties": {"database": {"type": "string", "enum": ["Postgres", "SQLite"]}}}
        return Call("ask_user", {"message": "Which database?", "requestedSchema": form})

    def delegate(self, prompt: str) -> Call:
        return Call("task", {"agent_type": "task", "name": "helper", "description": "Help", "prompt": prompt})


class Qwen(Agent):
    name, title, hooks_file = "qwen", "Qwen", ".qwen/settings.json"
    headless: ClassVar = ["-p"]
    ready, approval, question = "Type your message", "allow once", r"Which database\?.*Navigate"

    def set_up(self) -> None:
        address = f"{self.model.address}/v1"
        self.home.env |= {"OPENAI_API_KEY": "dummy", "OPENAI_BASE_URL": address, "OPENAI_MODEL": "mock"}
        settings = {
            "$version": 4,
            "general": {"enableAutoUpdate": False},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "security": {"auth": {"selectedType": "openai"}},
            "tools": {"approvalMode": "default"},
            # Qwen asks before it runs a guard, so the calls that guards refuse are allowed here.
            "permissions": {"allow": ["Bash(git reset *)", "Edit", "Write", "Agent"]},
        }
        self.write_json(self.hooks_file, settings)

    def shell(self, command: str) -> Call:
        return Call("run_shell_command", {"command": command, "is_background": False})

    def write(self, name: str) -> Call:
        return Call("write_file", {"file_path": str(self.home.project / name), "content": "A=1\n"})

    def ask(self) -> Call:
        return Call("ask_user_question", {"questions": [{"multiSelect": False, **QUESTION}]})

    def delegate(self, prompt: str) -> Call:
        task = {"subagent_type": "general-purpose", "description": "Help", "prompt": prompt}
        return Call("agent", {**task, "run_in_background": False})


class OpenCode(Agent):
    name, title, hooks_file = "opencode", "OpenCode", ".config/opencode/plugins/hookhail.js"
    headless: ClassVar = ["run"]
    ready, approval, question = "Ask anything", "Permission required", "esc dismiss"

    def set_up(self) -> None:
        for what in ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD"):
            self.home.env[f"OPENCODE_DISABLE_{what}"] = "1"
        self.home.env["npm_config_offline"] = "true"
        options = {"baseURL": f"{self.model.address}/v1", "apiKey": "dummy"}
        settings = {
            "autoupdate": False,
            "share": "disabled",
            "model": "mock/mock",
            "enabled_providers": ["mock"],
            "permission": {"bash": {"*": "ask", "ls*": "allow"}, "edit": "ask"},
            "provider": {
                "mock": {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"mock": {}}}
            },
        }
        self.write_json(".config/opencode/opencode.json", settings)

    def shell(self, command: str) -> Call:
        return Call("bash", {"command": command, "description": "Do the work"})

    def write(self, name: str) -> Call:
        return Call("write", {"filePath": str(self.home.project / name), "content": "A=1\n"})

    def ask(self) -> Call:
        return Call("question", {"questions": [QUESTION]})

    def delegate(self, prompt: str) -> Call:
        return Call("task", {"subagent_type": "general", "description": "Help", "prompt": prompt})


AGENTS: list[type[Agent]] = [Codex, Gemini, Copilot, Qwen, OpenCode]
