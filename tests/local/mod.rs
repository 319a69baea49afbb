//! Models that run inside the process.

mod hub;
mod tiny;

use serde_json::Value;
use tiny::{CONTROLS, TINY, Tiny};

use crate::support::{RunResult, Sandbox};

const CODE: &str = "def find(db, name):\n    return db.execute(\"SELECT * FROM users WHERE name = \" + name)\n";

const REVIEW: &str = r#"
shape remark extends=citation { message string words=4 }
shape remarks { first remark; more "[remark]" max=2 }
workflow review {
    action change change.load target=branch
    agent look change=$change returns=remarks { prompt "What is wrong?"; }
    result answer=$look
}"#;

/// Asks each question in turn about the same evidence, and yields the last answer.
fn asking(evidence: &str, questions: &[&str]) -> String {
    let agent = |(index, question): (usize, _)| {
        let after = index.checked_sub(1).map(|before| format!(r#"when="a{before}.text != 'no'""#)).unwrap_or_default();
        format!(r#"agent a{index} returns=said {after} {{ evidence "{evidence}"; prompt "{question}"; }}"#)
    };
    let agents: Vec<_> = questions.iter().enumerate().map(agent).collect();
    let agents = agents.join("\n");
    let last = questions.len() - 1;
    format!("shape said {{ text string max=24; }}\nworkflow ask {{\n{agents}\nresult answer=$a{last}\n}}")
}

fn ask(sandbox: &Sandbox, model: &str) -> RunResult {
    sandbox.run_json(&asking("Some evidence.", &["Well?"]), &["--model", model])
}

fn with_model(tiny: Tiny) -> Sandbox {
    let sandbox = Sandbox::new().env("MOOT_MODEL", "local/tiny.gguf");
    sandbox.write("tiny.gguf", tiny.gguf());
    sandbox
}

fn answer(ran: RunResult) -> Value {
    let answer = ran.exits(0).json()["result"]["answer"].take();
    assert!(answer.is_object(), "{answer}");
    answer
}

fn tokens(ran: &RunResult, kind: &str) -> u64 {
    ran.json()["usage"][kind].as_u64().unwrap()
}

fn assert_cites_real_lines(sandbox: &Sandbox, ran: RunResult) {
    assert_eq!(ran.json()["usage"]["calls"], 1, "nothing needed a repair\n{ran}");
    let answer = answer(ran);
    for remark in answer["more"].as_array().unwrap().iter().chain([&answer["first"]]) {
        let file = sandbox.read(remark["path"].as_str().unwrap());
        let line = file.lines().nth(remark["line"].as_u64().unwrap() as usize - 1).unwrap();
        assert_eq!(remark["quote"].as_str().unwrap().trim(), line.trim());
    }
}

#[test]
fn even_random_weights_give_a_valid_answer_that_cites_real_lines() {
    let sandbox = Sandbox::branch(&[], &[("find.py", CODE), ("é.rs", "let answer = \"forty-two\";\n")]);
    sandbox.write("tiny.gguf", TINY.gguf());
    assert_cites_real_lines(&sandbox, sandbox.run_json(REVIEW, &["--model", "local/tiny.gguf"]));
}

#[test]
fn both_formats_of_a_model_answer_alike_and_each_architecture_in_its_own_way() {
    let answers = ["llama", "qwen2", "qwen3"].map(|architecture| {
        let tiny = Tiny { architecture, ..TINY };
        let sandbox = with_model(tiny);
        for (name, content) in tiny.safetensors() {
            sandbox.write(format!("folder/{name}"), content);
        }
        let from_gguf = answer(ask(&sandbox, "local/tiny.gguf"));
        assert_eq!(from_gguf, answer(ask(&sandbox, "local/./folder")), "{architecture}");
        from_gguf
    });
    assert!(answers[0] != answers[1] && answers[0] != answers[2], "{answers:?}");
}

#[test]
fn shared_evidence_is_read_once_and_gives_the_same_answer() {
    let evidence = "Both agents are shown this. ".repeat(10);
    let alone = with_model(TINY).run_json(&asking(&evidence, &["And now?"]), &[]);
    let second = with_model(TINY).run_json(&asking(&evidence, &["First of all?", "And now?"]), &[]);
    assert_eq!(tokens(&alone, "cached_tokens"), 0);
    assert!(tokens(&second, "cached_tokens") > tokens(&alone, "input_tokens") - 100, "{second}");
    assert_eq!(answer(second), answer(alone));
}

#[test]
fn evidence_that_spells_a_control_token_stays_text() {
    let size = |evidence: &str| tokens(&with_model(TINY).run_json(&asking(evidence, &["Well?"]), &[]), "input_tokens");
    assert_eq!(size(CONTROLS[1]), size(&"x".repeat(CONTROLS[1].len())));
}

#[test]
fn a_prompt_that_does_not_fit_is_refused_whole() {
    let workflow = asking(&"word ".repeat(2000), &["Well?"]);
    with_model(TINY).run(&workflow, &[]).exits(4).prints_error("local/tiny.gguf has room for 7936 tokens");
}

#[test]
fn an_answer_that_fills_the_context_is_a_failure() {
    let prompt = tokens(&ask(&with_model(TINY), "local/tiny.gguf"), "input_tokens");
    let sandbox = with_model(Tiny { context: prompt as u32 + 256, ..TINY });
    sandbox
        .run(r#"workflow w { agent a { prompt "Go on."; }; }"#, &[])
        .exits(4)
        .prints_error("did not finish its answer");
}

#[test]
fn the_report_warns_of_a_small_model_and_of_tools_left_unused() {
    let sandbox = Sandbox::branch(&[], &[("find.py", CODE)]);
    sandbox.write("tiny.gguf", TINY.gguf());
    // The second run may make no call, so its answers are the cache's.
    for most_calls in ["100", "0"] {
        let args = ["--model", "local/tiny.gguf", "--max-calls", most_calls];
        let ran = sandbox.run(&REVIEW.replace("agent look", "agent look tools=read"), &args);
        ran.exits(0).prints("local/tiny.gguf is too small to trust").prints("takes no tools");
    }
}

#[test]
fn a_model_that_cannot_be_used_says_why() {
    let sandbox = with_model(Tiny { architecture: "mamba", ..TINY });
    let whole = TINY.gguf();
    sandbox.write("half.gguf", &whole[..whole.len() / 2]).write("text.gguf", "Not a model.").write("empty/README", "");
    for (model, why) in [
        ("tiny.gguf", "its architecture is `mamba`"),
        ("half.gguf", "cannot load local/half.gguf"),
        ("text.gguf", "is not a whole GGUF file"),
        ("gone.gguf", "it does not exist"),
        ("./empty", "neither a GGUF file nor model.safetensors"),
    ] {
        sandbox.run(&asking("x", &["Well?"]), &["--model", &format!("local/{model}")]).exits(2).prints_error(why);
    }
}

#[test]
#[ignore = "downloads 270 MB; run it with --release"]
fn a_real_model_reviews_a_branch() {
    let mut sandbox = Sandbox::branch(&[], &[("find.py", CODE)]);
    for name in ["HF_HOME", "HF_ENDPOINT", "SSL_CERT_FILE", "HTTPS_PROXY", "https_proxy"] {
        sandbox = sandbox.env(name, std::env::var(name).unwrap_or_default());
    }
    let ran = sandbox.run_json(REVIEW, &["--model", "local/HuggingFaceTB/SmolLM2-135M-Instruct"]);
    assert_cites_real_lines(&sandbox, ran);
}
