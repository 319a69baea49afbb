//! Secrets that fit on one line.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

/// Tokens that their issuer marks with a prefix.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    ascii(
        r"(?:\b|\\[nrt])(
            (?:AKIA|ASIA)[A-Z0-9]{16}\b                       # AWS
          | AIza[\w-]{35} | ya29\.[\w.-]{20,} | GOCSPX-[\w-]{20,}  # Google
          | do[opr]_v1_[a-f0-9]{32,}                          # DigitalOcean
          | gh[pousr]_[A-Za-z0-9]{20,} | github_pat_\w{20,}
          | gl(?:pat|dt|rt|ptt|cbt|oas)-[\w.-]{19,}\w         # GitLab
          | sk-[\w-]{20,} | gsk_\w{20,} | hf_[A-Za-z0-9]{30,} # model providers
          | [sr]k_(?:live|test)_\w{16,} | whsec_\w{20,}       # Stripe
          | xox[abeprs]-[\w-]{16,} | xapp-[\w-]{16,}          # Slack
          | T[A-Z0-9]{8,12}/B[A-Z0-9]{8,12}/[A-Za-z0-9]{24}\b # Slack webhook
          | npm_[A-Za-z0-9]{30,} | pypi-AgE[\w-]{30,}
          | SG\.[\w-]{20,}\.[\w-]{20,}                        # SendGrid
          | hv[bs]\.[\w-]{24,}                                # Vault
          | AGE-SECRET-KEY-1[A-Z0-9]{30,}
          | eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*                # JWT
        )",
    )
});

static URL_PASSWORD: LazyLock<Regex> = LazyLock::new(|| ascii(r#"://[^\s/:@"'`]*:([^\s/"'`,]+)@[\w\[$\{]"#));

static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
    ascii(
        r#"(?i:secret|token|passw(?:or)?d|passphrase|pwd|_pass|credentials?|authorization|_auth
            | (?:api|access|account|app|auth|client|encryption|license|master|private|secret|signing)[_-]?key)
        (?:[_-][A-Za-z0-9]+){0,2} \\?["']?\]? [\x20\t]*
        (?: :\x20?[\w&'\x20]{1,16}\x20= | \x20string\x20= | := | => | [:=>] ) [\x20\t]*
        \\?["'`]? (?:(?:Bearer|Basic|token)\x20)?
        ([\w+/=.~!@\#$%^&*-]{10,}[(\[]?)"#,
    )
});

/// What examples put where a password would stand.
const STAND_INS: [&str; 7] = ["password", "pass", "passwd", "pwd", "secret", "token", "x-oauth-basic"];

pub fn find(text: &str) -> impl Iterator<Item = Range<usize>> {
    let tokens = captured(&TOKEN, text, is_token);
    tokens.chain(captured(&URL_PASSWORD, text, is_password)).chain(captured(&ASSIGNMENT, text, is_random_literal))
}

/// Without Unicode classes, a pattern builds in a fraction of the time and never leaves the fast matcher.
pub fn ascii(pattern: &str) -> Regex {
    RegexBuilder::new(pattern).unicode(false).ignore_whitespace(true).build().expect("a built-in pattern is valid")
}

fn captured(rule: &'static Regex, text: &str, is_secret: fn(&str) -> bool) -> impl Iterator<Item = Range<usize>> {
    groups(rule, text.as_bytes()).filter(move |span| text.get(span.clone()).is_some_and(is_secret))
}

/// The first group of each match. Most texts have no match, and then this, unlike `captures_iter`, allocates nothing.
pub fn groups(rule: &'static Regex, text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    rule.find_iter(text).filter_map(move |found| Some(rule.captures_at(text, found.start())?.get(1)?.range()))
}

/// `sk-` also starts ordinary names, such as `sk-spinner-double-bounce`.
fn is_token(token: &str) -> bool {
    !token.starts_with("sk-") || token.bytes().any(|byte| byte.is_ascii_digit() || byte.is_ascii_uppercase())
}

fn is_password(password: &str) -> bool {
    let is_variable = password.starts_with(['$', '<', '[', '*']) || password.contains('{') || password == "%s";
    !is_variable && !STAND_INS.iter().any(|word| word.eq_ignore_ascii_case(password))
}

/// Names are made of words, while random text changes between letters, capitals and digits every other character.
fn is_random_literal(value: &str) -> bool {
    let in_one_case = value == value.to_ascii_lowercase() || value == value.to_ascii_uppercase();
    let is_snake_case = in_one_case && value.matches('_').count() > 2;
    let is_member_access = value.contains('.') && value.split('.').all(|part| part.len() < 16);
    if value.ends_with(['(', '[']) || value.starts_with(['$', '&', '*']) || is_snake_case || is_member_access {
        return false;
    }
    let length = value.bytes().filter(u8::is_ascii_alphanumeric).count();
    let has_digit = value.bytes().any(|byte| byte.is_ascii_digit());
    let pieces = pieces(value);
    match has_digit {
        true if length >= 24 && length == value.len() && in_one_case => pieces >= 4,
        true if length >= 32 && value.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-') => true,
        true if length >= 20 => length * 2 < pieces * 7,
        true => pieces >= 6 && length * 2 < pieces * 5,
        false => length >= 16 && length * 2 < pieces * 5,
    }
}

/// How many words and numbers a name has: four in `parseUtf8_text`.
fn pieces(value: &str) -> usize {
    let continues = |before: u8, byte: u8| match byte {
        b'a'..=b'z' => before.is_ascii_alphabetic(),
        b'A'..=b'Z' => before.is_ascii_uppercase(),
        _ => before.is_ascii_digit(),
    };
    let pairs = b" ".iter().copied().chain(value.bytes()).zip(value.bytes());
    pairs.filter(|&(before, byte)| byte.is_ascii_alphanumeric() && !continues(before, byte)).count()
}
