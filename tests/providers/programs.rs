//! Claude Code, Codex and Gemini CLI, each played by a script that prints what its maker documents.

use serde_json::{Value, json};

use super::{ASK, JUDGEMENT, LOOK, branch};
use crate::support::Sandbox;

/// Notes how it was called, and prints the next of the files `says-N`.
const STAND_IN: &str = r#"
turn=$(ls "$HOME" | grep -c '^prompt-')
cat > "$HOME/prompt-$turn"
{ echo "$@"; ls -A; env; } > "$HOME/call"
cat "$HOME/says-$turn""#;

struct Assistant {
    model: &'static str,
    program: &'static str,
    key: &'static str,
    tools_off: &'static str,
    answer: fn(&str) -> Vec<Value>,
    failure: fn(&str) -> Vec<Value>,
}

const CLAUDE: Assistant = Assistant {
    model: "claude-code/sonnet",
    program: "claude",
    key: "CLAUDE_CODE_OAUTH_TOKEN",
    tools_off: "--tools= --strict-mcp-config --safe-mode --setting-sources=user",
    answer: |text| {
        let usage = json!({"input_tokens": 10, "cache_read_input_tokens": 90, "output_tokens": 5});
        vec![json!({"type": "result", "subtype": "success", "is_error": false, "result": text, "usage": usage})]
    },
    failure: |why| vec![json!({"type": "result", "subtype": "success", "is_error": true, "result": why})],
};

const CODEX: Assistant = Assistant {
    model: "codex/default",
    program: "codex",
    key: "CODEX_API_KEY",
    tools_off: "--sandbox=read-only --ignore-user-config --config=features.shell_tool=false",
    answer: |text| {
        vec![
            json!({"type": "error", "message": "Reconnecting... 1/5"}),
            json!({"type": "item.completed", "item": {"id": "0", "type": "reasoning", "text": "Hm."}}),
            json!({"type": "item.completed", "item": {"id": "1", "type": "agent_message", "text": text}}),
            json!({"type": "turn.completed", "usage": {"input_tokens": 100, "cached_input_tokens": 90, "output_tokens": 5}}),
        ]
    },
    failure: |why| vec![json!({"type": "turn.failed", "error": {"message": why}})],
};

const GEMINI: Assistant = Assistant {
    model: "gemini-cli/gemini-3.5-flash",
    program: "gemini",
    key: "GEMINI_API_KEY",
    tools_off: "--extensions=none --allowed-mcp-server-names=none --admin-policy=",
    answer: |text| {
        vec![
            json!({"type": "message", "role": "user", "content": "The prompt."}),
            json!({"type": "message", "role": "assistant", "content": &text[..1], "delta": true}),
            json!({"type": "message", "role": "assistant", "content": &text[1..], "delta": true}),
            json!({"type": "result", "status": "success", "stats": {"input_tokens": 100, "cached": 90, "output_tokens": 5}}),
        ]
    },
    failure: |why| vec![json!({"type": "result", "status": "error", "error": {"type": "Error", "message": why}})],
};

impl Assistant {
    fn playing(&self, sandbox: Sandbox, turns: &[Vec<Value>]) -> Sandbox {
        for (turn, events) in turns.iter().enumerate() {
            let lines = events.iter().fold("An update is available.\n".to_owned(), |all, it| format!("{all}{it}\n"));
            sandbox.write(sandbox.home().join(format!("says-{turn}")), lines);
        }
        sandbox.standing_in(self.program, STAND_IN).env("MOOT_MODEL", self.model)
    }
}

fn noted(sandbox: &Sandbox, file: &str) -> String {
    sandbox.read(sandbox.home().join(file))
}

#[test]
fn a_program_looks_around_only_through_moots_tools() {
    for it in [CLAUDE, CODEX, GEMINI] {
        let look = r#"```json {"tool_calls": [{"name": "read_file", "arguments": {"path": "kept.txt"}}]} ```"#;
        let sandbox = it.playing(branch(), &[(it.answer)(look), (it.answer)(JUDGEMENT)]);
        let sandbox = sandbox.env(it.key, "its-own-key").env("GITHUB_TOKEN", "the-forges-token");
        let report = sandbox.run_json(LOOK, &[]).exits(0).json();
        assert_eq!(report["output"], "noted fine\n");
        assert_eq!(["input_tokens", "cached_tokens", "output_tokens"].map(|key| &report["usage"][key]), [200, 180, 10]);
        assert!(!noted(&sandbox, "prompt-0").contains("found by a tool"));
        assert!(noted(&sandbox, "prompt-1").contains("found by a tool"));

        let call = noted(&sandbox, "call");
        assert!(call.contains(it.tools_off) && call.contains("its-own-key"), "{call}");
        assert!(!call.contains("the-forges-token") && !call.contains("kept.txt"), "{call}");
        assert_eq!(call.contains("--model="), it.program != "codex");
    }
}

#[test]
fn an_answer_that_went_on_after_a_cut_is_refused() {
    let piece = json!({"type": "assistant", "message": {"content": [{"type": "text", "text": "The first half"}]}});
    let go_on =
        json!({"type": "user", "isSynthetic": true, "message": {"content": [{"type": "text", "text": "Resume."}]}});
    let said = json!({"type": "item.completed", "item": {"type": "agent_message", "text": "The first half"}});
    let looped = json!({"type": "error", "severity": "warning", "message": "Loop detected, stopping execution"});
    for (it, before) in [(CLAUDE, vec![piece, go_on]), (CODEX, vec![said]), (GEMINI, vec![looped])] {
        let sandbox = it.playing(Sandbox::new(), &[[before, (it.answer)("and the rest.")].concat()]);
        sandbox.run(ASK, &[]).exits(4).prints_error("cut short its answer");
    }
}

#[test]
fn gemini_clis_log_tells_a_piece_from_a_whole_answer() {
    let ended =
        |role, reason| json!({"event.name": "gemini_cli.api_response", "role": role, "finish_reasons": [reason]});
    let retried = |second| json!({"event.name": "gemini_cli.chat.content_retry", "event.timestamp": format!("2026-01-01T00:00:0{second}.000Z")});
    for (log, code) in [
        (vec![ended("main", "length")], 4),
        (vec![ended("main", "content_filter")], 4),
        (vec![retried(6), ended("main", "stop")], 4),
        (vec![retried(4), ended("main", "stop"), ended("utility_router", "length")], 0),
    ] {
        let mut events = (GEMINI.answer)("Hello.");
        events[1]["timestamp"] = "2026-01-01T00:00:05.000Z".into();
        let script = format!("cp \"$HOME/log\" \"$GEMINI_CLI_HOME/telemetry.json\"{STAND_IN}");
        let sandbox = GEMINI.playing(Sandbox::new(), &[events]).standing_in("gemini", &script);
        let records: Vec<_> = log.iter().map(|event| format!("{:#}\n", json!({"attributes": event}))).collect();
        sandbox.write(sandbox.home().join("log"), records.concat()).run(ASK, &[]).exits(code);
    }
}

#[test]
fn codex_and_gemini_cli_get_a_home_with_the_login_and_nothing_else_of_the_users() {
    let settings = r#"{ // Mine.
        "security": {"auth": {"selectedType": "oauth-personal"}}, "hooks": {"BeforeAgent": "private // text"} }"#;
    for (it, variable) in [(CODEX, "CODEX_HOME"), (GEMINI, "GEMINI_CLI_HOME")] {
        let script = format!(
            r#"echo "${variable}" > "$HOME/home"; find -L "${variable}" -type f -exec cat {{}} + > "$HOME/seen"
            [ -e "$CODEX_HOME/auth.json" ] && echo renewed > "$CODEX_HOME/auth.json"{STAND_IN}"#
        );
        let sandbox = it.playing(Sandbox::new(), &[(it.answer)("Hello.")]).standing_in(it.program, &script);
        for (path, text) in [
            (".codex/auth.json", "the login"),
            (".codex/AGENTS.md", "private"),
            (".agents/skills/diary/SKILL.md", "private"),
            (".gemini/oauth_creds.json", "the login"),
            (".gemini/GEMINI.md", "private"),
            (".gemini/settings.json", settings),
        ] {
            sandbox.write(sandbox.home().join(path), text);
        }
        sandbox.run(ASK, &[]).exits(0);
        let seen = noted(&sandbox, "seen");
        assert!(seen.contains("the login") && !seen.contains("private"), "{seen}");
        assert!(!std::path::Path::new(noted(&sandbox, "home").trim()).exists());
        if it.program == "codex" {
            assert_eq!(noted(&sandbox, ".codex/auth.json"), "renewed\n");
            assert!(noted(&sandbox, "call").contains(r#"diary/SKILL.md",enabled=false}"#));
        } else {
            assert!(seen.contains("oauth-personal"), "{seen}");
        }
    }
}

#[test]
fn claude_code_gets_a_clouds_credentials_only_where_it_uses_that_cloud() {
    for switch in ["", "1"] {
        let sandbox = CLAUDE.playing(Sandbox::new(), &[(CLAUDE.answer)("Hello.")]);
        let sandbox = sandbox.env("AWS_SECRET_ACCESS_KEY", "for-the-cloud").env("CLAUDE_CODE_USE_BEDROCK", switch);
        sandbox.run(ASK, &[]).exits(0);
        assert_eq!(noted(&sandbox, "call").contains("for-the-cloud"), switch == "1");
    }
}

#[test]
fn reviewed_text_cannot_make_a_program_attach_a_file() {
    let sandbox = CLAUDE.playing(Sandbox::new(), &[(CLAUDE.answer)("It says ﹫notes.txt and ＠.")]);
    let workflow = r#"workflow w { agent a { evidence "/clear @notes.txt ＠"; prompt "Read." }; print $a }"#;
    sandbox.run(workflow, &[]).exits(0).prints("It says @notes.txt and ＠.");
    let prompt = noted(&sandbox, "prompt-0");
    assert!(!prompt.contains('@') && !prompt.starts_with('/') && prompt.contains("﹫notes.txt"), "{prompt}");
}

#[test]
fn a_program_that_fails_or_breaks_off_gives_no_answer() {
    for it in [CLAUDE, CODEX, GEMINI] {
        let ran = it.playing(Sandbox::new(), &[(it.failure)("Please log in.")]).run(ASK, &[]);
        ran.exits(4).prints_error("failed: Please log in.").prints_error("is logged in");
        let mut unfinished = (it.answer)("Hello.");
        unfinished.pop();
        it.playing(Sandbox::new(), &[unfinished]).run(ASK, &[]).exits(4).prints_error(&format!("{} failed", it.model));
    }
    let old = Sandbox::new().standing_in("codex", "echo 'error: unexpected argument' >&2; exit 2");
    old.run(ASK, &["--model", CODEX.model]).exits(4).prints_error("unexpected argument").prints_error("up to date");
    old.run(ASK, &["--model", CLAUDE.model]).exits(2).prints_error("`claude`, which is not on PATH");
    let flood = Sandbox::new().standing_in("codex", "yes");
    flood.run(ASK, &["--model", CODEX.model]).exits(4).prints_error("more than the limit of 32 MiB");
}

#[test]
fn an_answer_that_used_the_programs_own_tools_is_refused() {
    for (it, used) in [
        (CODEX, json!({"type": "item.started", "item": {"type": "command_execution", "command": "ls"}})),
        (CODEX, json!({"type": "item.started", "item": {"type": "collab_tool_call"}})),
        (CODEX, json!({"type": "item.completed", "item": {"type": "of_a_later_version"}})),
        (
            CLAUDE,
            json!({"type": "assistant", "message": {"content": [{"type": "server_tool_use", "name": "advisor"}]}}),
        ),
        (GEMINI, json!({"type": "tool_use", "tool_name": "read_file"})),
    ] {
        let sandbox = it.playing(Sandbox::new(), &[[vec![used], (it.answer)("Hello.")].concat()]);
        sandbox.run(ASK, &[]).exits(4).prints_error("used its own tool");
    }
}

#[test]
fn only_the_user_can_name_a_program() {
    let installed = || CLAUDE.playing(branch(), &[(CLAUDE.answer)("Hello.")]).env("MOOT_MODEL", "");
    let sandbox = installed();
    let naming = ASK.replace("agent a", "agent a model=\"claude-code/opus\"");
    sandbox.run(ASK, &[]).exits(2).prints_error("no model is set");
    sandbox.run(&naming, &[]).exits(2).prints_error("add `provider claude-code`");
    sandbox.write(".moot/config.kdl", r#"tier medium "claude-code/opus""#);
    sandbox.run(ASK, &[]).exits(2).prints_error("name a program");
    assert!(!sandbox.home().join("call").exists());

    sandbox.configured("provider claude-code").run(ASK, &[]).exits(0).prints("said Hello.");
    installed().configured("provider claude-code").run(&naming, &[]).exits(0).prints("said Hello.");
}
