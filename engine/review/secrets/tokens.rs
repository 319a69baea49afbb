//! Finds secrets that have a recognisable form, whatever they are named.

use std::ops::Range;

use regex::bytes::Regex;

use super::values::{self, PLACEHOLDER_START};
use crate::util::pattern::BytePattern;

/// Tokens that their issuer marks with a prefix.
static TOKEN: BytePattern = BytePattern::ascii(
    r"(?:\b|\\[nrt])(
        (?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b | ABSK[\w+/]{20}[\w+/=]+  # AWS
      | AIza[\w-]{35} | ya29\.[\w.-]{20,} | GOCSPX-[\w-]{20,}  # Google
      | do[opr]_v1_[a-f0-9]{32,}                          # DigitalOcean
      | gh[pousr]_[A-Za-z0-9]{20,} | github_pat_\w{20,}
      | gl(?:pat|dt|rt|ptt|cbt|oas|ft|imt|agent|soat|ffct)-[\w.-]{19,}\w  # GitLab
      | sk-[\w-]{20,} | gsk_\w{20,} | hf_[A-Za-z0-9]{30,} # model providers
      | [sr]k_(?:live|test|prod)_\w{16,} | whsec_\w{20,}  # Stripe
      | xox[abeoprs]-[\w-]{16,} | xapp-[\w-]{16,}         # Slack
      | T[A-Z0-9]{8,12}/B[A-Z0-9]{8,12}/[A-Za-z0-9]{24}\b # Slack webhook
      | npm_[A-Za-z0-9]{30,} | pypi-AgE[\w-]{30,}
      | SG\.[\w-]{20,}\.[\w-]{20,}                        # SendGrid
      | hv[bs]\.[\w-]{24,}                                # Vault
      | AGE-SECRET-KEY-1[A-Z0-9]{30,}
      | eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*                # JWT
    )",
);

/// Tokens whose prefixes may also start an ordinary name, so the rest must look random.
static RANDOM_TOKEN: BytePattern = BytePattern::ascii(
    r"(?:\b|\\[nrt])(
        (?: shp(?:at|ca|pa|ss)_ | sq0(?:atp|csp)- | xai- | pplx- | r8_ | ntn_ | sbp_ | figd_ | lin_api_ | PMAK- | pul-
          | rubygems_ | glsa_ | glc_ | sntry[su]_ | xkeysib- | pscale_[a-z]+_ | dp\.(?:pt|st|sa|ct)\. | dckr_pat_
          | tskey- | fo1_ | CLOJARS_ | ATATT3 | AKCp | ops_eyJ | NRAK- | HRKU- | sha256~ | dapi | LTAI
          | sgp_ | EAA[CM] | ZXlK | [\w~.]{3}\dQ~ )
        [\w+=~.-]{19,}[\w=]
    )",
);

/// Passwords and tokens that are recognised by their position in a URL, a header or a well-known command.
static PLACED: BytePattern = BytePattern::ascii(
    r#"://[^\s/:@"'`]*:([^\s/"'`,]+)@[\w\[$\{]
    | \bcurl\x20(?:[^\n]*?\x20)?(?:-u\x20?|--user[\x20=])["']?[^\s:"']*:([^\s"'`\\]+)
    | \b(?:mysql|mysqldump|mysqladmin|mariadb)\x20(?:[^\n]*?\x20)?-p["']?([^\s"'`\\]{4,})
    | \bsshpass\x20-p\x20?["']?([^\s"'`\\]+)
    | \b(?:IDENTIFIED\x20BY|identified\x20by)\x20'([^\s']{4,})'
    | \b(?:requirepass|masterauth)\x20["']?([^\s"'`\\]{6,})
    | \bmachine\x20\S+\x20login\x20\S+\x20password\x20([^\s"'`\\]+)
    | \b(?:(?:docker|podman|buildah|skopeo|oras|registry|az|oc|cf)\x20login|mongo(?:sh|dump|restore)?)
      \x20(?:[^\n|;&]*?\x20)?-p[\x20=]["']?([^\s"'`\\-][^\s"'`\\]{3,})
    | \b(?:redis|valkey)-cli\x20(?:[^\n|;&]*?\x20)?-a\x20["']?([^\s"'`\\]{4,})
    | \b(?:sqlcmd|bcp)\x20(?:[^\n|;&]*?\x20)?-P\x20?["']?([^\s"'`\\]{4,})
    | (?: (?:[Ll]ogin|[Aa]uth|[Aa]uthenticate|Credentials?) (?:\x20?=\x20?)? \( | getConnection\([^,()\n]+,\x20? )
      (?:"[^"\n]*"|'[^'\n]*'|[\w.]+),\x20?["']([^\s"']{4,})["']\)  # a user, then a password
    | \w:([^\s:"'`]*[^\s:"'`\]])@(?:tcp|unix)\(  # Go's MySQL driver
    | :5432:[\w*-]+:[\w*-]+:([^\s"'`\\]+)  # .pgpass
    | /api/webhooks/\d+/([\w-]{30,}) | [?&]sig=([\w%+/=]{30,})"#,
);

/// A token in a header, or in place of a URL's user.
static BEARER: BytePattern = BytePattern::ascii(r"\b[Bb]earer\x20([\w.~+/-]{10,}=*) | ://(\w{20,})@");

pub fn find(text: &str) -> impl Iterator<Item = Range<usize>> {
    captured(&TOKEN, text, is_token)
        .chain(captured(&RANDOM_TOKEN, text, values::is_random))
        .chain(captured(&BEARER, text, values::is_random))
        .chain(captured(&PLACED, text, |password| !values::is_placeholder(password)))
        // `://[SECRET:1a2b]@host` is not a user and a password.
        .filter(|span| !text[..span.start].ends_with(PLACEHOLDER_START))
}

fn captured(rule: &'static Regex, text: &str, is_secret: fn(&str) -> bool) -> impl Iterator<Item = Range<usize>> {
    groups(rule, text.as_bytes()).filter(move |span| text.get(span.clone()).is_some_and(is_secret))
}

/// The first capture group of each match. Unlike `captures_iter`, this allocates nothing if there is no match.
pub fn groups(rule: &'static Regex, text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let group = move |start| Some(rule.captures_at(text, start)?.iter().skip(1).flatten().next()?.range());
    rule.find_iter(text).filter_map(move |found| group(found.start()))
}

/// `sk-` also starts ordinary names, such as `sk-spinner-double-bounce`.
fn is_token(token: &str) -> bool {
    !token.starts_with("sk-") || token.bytes().any(|byte| byte.is_ascii_digit() || byte.is_ascii_uppercase())
}
