use super::*;

const BASE62: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";

fn random(seed: u64, length: usize, alphabet: &str) -> String {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..length).map(|_| char::from(rng.choice(alphabet.bytes()).unwrap())).collect()
}

fn redact(text: &str) -> String {
    Secrets::default().redact(text).into_owned()
}

fn marker(which: &str) -> String {
    format!("-----{which} RSA {} KEY-----", "PRIVATE")
}

fn key_lines() -> Vec<String> {
    (0..5).map(|seed| random(seed, 64, BASE62)).chain([random(9, 22, BASE62) + "=="]).collect()
}

#[test]
fn tokens_passwords_and_assignments_are_hidden() {
    let tail = random(1, 36, BASE62);
    let cases = [
        ("x ", format!("gh{}_{tail}", 'p'), " y"),
        ("\\n", format!("gl{}-{tail}", "pat"), "."),
        ("(", format!("{}-ant-{tail}", "sk"), ")"),
        ("é ", format!("AK{}{}", "IA", random(2, 16, &BASE62[..26])), "é"),
        ("", format!("ey{0}{tail}.ey{0}{tail}.{tail}", 'J'), ""),
        ("postgres://app:", "hun@tér2".into(), "@db/main"),
        ("DB_PASSWORD=", tail.clone(), "\r\n"),
        ("const API_KEY: &str = \"", tail.clone(), "\";"),
        ("{\"clientSecret\": \"", random(3, 32, "0123456789abcdef"), "\"}"),
        ("Authorization: Bearer ", tail.clone(), ""),
        ("<password>", tail.clone(), "</password>"),
    ];
    for (before, secret, after) in cases {
        let redacted = redact(&format!("{before}{secret}{after}"));
        assert_eq!(redacted, format!("{before}[SECRET:{}]{after}", &Digest::of([secret])[..4]));
        assert_eq!(redact(&redacted), redacted);
    }
}

#[test]
fn nearly_every_random_value_of_a_secret_name_is_hidden() {
    for alphabet in [BASE62, &BASE62[26..], "0123456789abcdef"] {
        let missed = (0..500).filter(|&seed| !redact(&format!("token={}", random(seed, 32, alphabet))).contains('['));
        assert!(missed.count() <= 15, "{alphabet}");
    }
}

#[test]
fn ordinary_code_is_left_alone() {
    let code = [
        "let token = self.tokenizer2.next_token();",
        "password = request.form['password']",
        "secret = base64.b64encode(key)",
        "token: ${{ secrets.GITHUB_TOKEN }}",
        "api_key = os.environ[\"OPENAI_API_KEY\"]",
        "const TOKEN_KIND = \"oauth2_refresh_token\";",
        "TypeToken: D3D10_SB_RESOURCE_RETURN_TYPE,",
        "accessToken: OAuth2AccessTokenResponse",
        "password: 'correct_horse_battery'",
        "https://user:${PASSWORD}@host and redis://:password@host and http://host:8080/a@b",
        "<div class=\"sk-spinner-double-bounce-large\">",
        "checksum = \"9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08\"",
        &format!("integrity=\"sha384-{}\"", random(4, 64, BASE62)),
        &format!("// {}\nrun(user_input);\n// {}", marker("BEGIN"), marker("END")),
    ];
    for text in code {
        assert_eq!(redact(text), text);
    }
}

#[test]
fn a_private_key_is_hidden_however_it_is_laid_out() {
    let key = key_lines();
    let lines = [vec![marker("BEGIN")], key.clone(), vec![marker("END")]].concat();
    for separator in ["\n", "\r\n", "\\n", " ", "\\n\" +\n    \"", "\n  17 + ", "\n+", "\n-"] {
        let text = lines.join(separator);
        let redacted = redact(&text);
        assert!(key.iter().all(|line| !redacted.contains(&line[4..12])), "{redacted}");
        assert_eq!(redacted.lines().count(), text.lines().count());
        assert!(redacted.ends_with(&marker("END")), "{redacted}");
    }
}

#[test]
fn the_middle_of_a_key_is_hidden_without_its_markers() {
    let key = key_lines();
    let redacted = redact(&format!("@@ -3,2 +3,2 @@ {}\n 3   {}\n 4 + {}\n", key[0], key[1], key[2]));
    assert_eq!(redacted.matches("[SECRET:").count(), 3, "{redacted}");
}

#[test]
fn known_values_are_hidden_unless_they_are_mere_words() {
    let secrets = Secrets::new(["plain words here\n", "none", ""]);
    assert!(secrets.redact("none: plain words here.").starts_with("none: [SECRET:"));
    assert!(!format!("{secrets:?}").contains("plain"));
}
