//! Finds the values that code and configuration assign to a secret's name.

use std::ops::Range;

use super::literals::{self, Place};
use super::names::{self, Secrecy, has, words};
use super::values::{self, Form};
use super::yaml;
use crate::util::pattern::BytePattern;

/// Matches a part of every name that `names` knows.
static NAME_PART: BytePattern = BytePattern::ascii("(?i)pass|pw|secret|token|key|cred|auth");

const MAX_NAME_BYTES: usize = 80;
/// How many bytes are examined before a name, and of an unquoted value. This keeps the work linear.
const WINDOW: usize = 256;
/// How many bytes are examined in the lines above and below a name.
const MULTILINE_WINDOW: usize = 2048;
const QUOTES: [char; 3] = ['"', '\'', '`'];
const BLANKS: [char; 2] = [' ', '\t'];
/// Words of functions that take a name and then its value or its default.
const SETTERS: &str = "get getenv env environ fetch define set setenv setdefault put putenv config header default add";
/// Words that introduce a name's value.
const VALUE_LABELS: &str = "value default";
/// Words that may stand between a name and its value, as in C#'s `{ get; set; } =`.
const FILLERS: &str = "get set init private cdata";
const SCHEMES: [&str; 8] = ["Api-Token ", "ApiKey ", "Bearer ", "bearer ", "Basic ", "Token ", "token ", "Bot "];

pub fn find(text: &str) -> Vec<Range<usize>> {
    let is_of_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-.".contains(byte);
    let bytes = text.as_bytes();
    let mut spans = Vec::<Range<usize>>::new();
    let mut from = 0;
    while let Some(part) = NAME_PART.find_at(bytes, from) {
        let start = part.start() - bytes[..part.start()].iter().rev().take_while(|it| is_of_name(it)).count();
        let end = part.end() + bytes[part.end()..].iter().take_while(|it| is_of_name(it)).count();
        // The `n` of an escaped line break is not part of the name.
        let start = start + usize::from(text[..start].ends_with('\\') && start < part.start());
        from = end;
        if end - start <= MAX_NAME_BYTES
            && !(text[..start].ends_with('[') && &text[start..end] == "SECRET")
            && let Some(secrecy) = names::secrecy(&text[start..end])
        {
            let above = &text[text.ceil_char_boundary(start.saturating_sub(MULTILINE_WINDOW))..start];
            let before = &text[text.ceil_char_boundary(start.saturating_sub(WINDOW))..start];
            let before = before.rsplit('\n').next().unwrap_or_default();
            let name = Name { text: &text[start..end], secrecy, above, before, after: &text[end..] };
            let offset = |value: &str| value.as_ptr().addr() - text.as_ptr().addr();
            let span = |value: &str| offset(value)..offset(value) + value.len();
            let found = name.secrets();
            match found.first() {
                Some(first) => from = end.max(span(first).end),
                None => spans.extend(name.evident().map(span)),
            }
            spans.extend(found.into_iter().map(span));
        }
    }
    spans
}

struct Name<'a> {
    text: &'a str,
    secrecy: Secrecy,
    /// The text before the name, starting some lines above.
    above: &'a str,
    /// The text before the name on its own line.
    before: &'a str,
    /// All the text after the name.
    after: &'a str,
}

impl<'a> Name<'a> {
    /// The secret values for this name, each as a slice of the text.
    fn secrets(&self) -> Vec<&'a str> {
        let found = self.assigned().or_else(|| self.fallback()).or_else(|| self.argument()).or_else(|| self.spaced());
        match found {
            Some(value) => vec![value],
            None => [self.within_expression(), self.below(), self.next_items(), self.paired(), self.beside()].concat(),
        }
    }

    /// For any other syntax: the first random value on the name's line, or on a line below that continues it.
    fn evident(&self) -> Option<&'a str> {
        let text = Some(self.nearby()).filter(|_| self.secrecy > Secrecy::Possible)?;
        let mut lines = text.lines();
        let first = lines.next()?;
        let is_open = first.trim_end().ends_with(['\\', '|', '?']);
        let is_closed = first.trim_end().ends_with([';', ')']);
        let is_value = |line| !is_closed && words(line).take(4).any(|word| has(VALUE_LABELS, word));
        let below = lines.take(3).enumerate().filter(|(at, line)| is_open && *at == 0 || is_value(line));
        let lines = [first].into_iter().chain(below.map(|(_, line)| line));
        // Stop at a placeholder, so that redacting again hides nothing more.
        let mut parts = lines.flat_map(parts).take_while(|(_, part)| *part != "SECRET");
        parts.find(|(lead, part)| self.is_evident(lead, part)).map(|(_, part)| part)
    }

    /// Whether a part of a line is this name's secret. `lead` is the text of that line before it, without the name.
    fn is_evident(&self, lead: &str, part: &str) -> bool {
        // A type, as in `List<X509CRLEntry>`, or a checksum, as in `h1:…`.
        let is_code = lead.ends_with(['<', '[', '*', ':']) && !lead.ends_with("CDATA[");
        // The ids of findings and commits are random too, but have no capitals.
        if is_code || !part.contains(char::is_uppercase) || !values::is_opaque(part) {
            return false;
        }
        let label = lead.trim_end_matches(|c| QUOTES.contains(&c) || " \t\\:=".contains(c));
        let is_labelled = VALUE_LABELS.split(' ').any(|it| label.to_ascii_lowercase().ends_with(it));
        let is_next_argument = lead.contains(',') && !self.is_quoted();
        let is_adjacent = !is_next_argument && words(lead).all(|word| has(FILLERS, word) || names::is_number(word));
        // Anything else may be an algorithm or a format, as in `encrypt(password, "AES/CBC/PKCS5Padding")`.
        is_labelled || is_adjacent || values::is_generated(part)
    }

    /// The text after the name, up to `MULTILINE_WINDOW`.
    fn nearby(&self) -> &'a str {
        let near = &self.after[..self.after.floor_char_boundary(MULTILINE_WINDOW)];
        if near.len() == self.after.len() { near } else { &near[..near.rfind('\n').unwrap_or(0)] }
    }

    /// The column at which the name starts, including its opening quote.
    fn column(&self) -> usize {
        self.before.trim_end_matches(QUOTES).len()
    }

    fn is_quoted(&self) -> bool {
        self.before.ends_with(QUOTES) && self.after.trim_start_matches('\\').starts_with(QUOTES)
    }

    /// What follows the name and its closing quote.
    fn rest(&self) -> &'a str {
        if self.is_quoted() { &self.after.trim_start_matches('\\')[1..] } else { self.after }
    }

    /// `name = value`, `name: value`, `name == "value"`, `<name>value</name>` and `${NAME:-value}`.
    fn assigned(&self) -> Option<&'a str> {
        let spaced = self.after_brackets();
        let rest = spaced.trim_start_matches(BLANKS);
        if self.before.ends_with("${") {
            let default = rest.strip_prefix(':').unwrap_or(rest).trim_start_matches(['-', '=']);
            let default = line(near(default)).split_once('}').filter(|_| rest.starts_with([':', '-', '=']))?.0;
            return self.if_secret(default, Form::Data).filter(|_| !default.starts_with(['?', '+']));
        }
        if let Some(content) = rest.strip_prefix('>').filter(|_| self.before.ends_with('<') || self.is_quoted()) {
            let is_field =
                self.before.ends_with('<') || self.before.contains("<string ") || self.before.contains("<entry ");
            return self.if_secret(element(content).filter(|_| is_field)?, Form::Quoted);
        }
        if let Some(other) = ["===", "!==", "==", "!="].iter().find_map(|sign| rest.strip_prefix(sign)) {
            return self.quoted(other.trim_start_matches(BLANKS)).filter(|_| !self.before.contains("typeof"));
        }
        let (sign, value) = self.sign_and_value()?;
        let is_tight = rest.len() == spaced.len() && rest.starts_with(sign) && !value.starts_with(BLANKS);
        let value = value.trim_start_matches(BLANKS);
        let value = if sign == ":" { yaml::without_properties(value) } else { value };
        if sign == "="
            && !is_tight
            && let Some(next) = next_line(value.strip_prefix('(').unwrap_or(value))
        {
            return self.quoted(next);
        }
        if opening(value).is_some() {
            return self.quoted(value);
        }
        let is_setting = !self.text.bytes().any(|byte| byte.is_ascii_lowercase())
            || self.text.starts_with('-')
            || self.before.ends_with([';', '?', '&']);
        let form = match sign {
            "=" if is_tight && is_setting => Form::Data,
            "=" if !is_tight => Form::Code,
            "=" | ":" if self.starts_line() && (sign == "=" || !is_tight) => Form::Line,
            _ => Form::Code,
        };
        self.bare(value, form)
    }

    /// What follows `["name"]`, or C's `name[32]`.
    fn after_brackets(&self) -> &'a str {
        let rest = self.rest();
        let size = rest.strip_prefix('[').map(|it| it.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_'));
        size.unwrap_or(rest).strip_prefix(']').unwrap_or(rest)
    }

    fn sign_and_value(&self) -> Option<(&'static str, &'a str)> {
        let rest = self.after_brackets().trim_start_matches(BLANKS);
        let (sign, value) = match after_type(rest) {
            Some(value) => ("=", value),
            None => [":::=", "::=", ":=", "=>", "?=", ".=", "+=", "||=", "=", ":"]
                .iter()
                .find_map(|sign| Some((*sign, rest.strip_prefix(sign)?)))?,
        };
        // Exclude the middle of `a ? name : b`, a path such as `name::new`, and a match arm such as `Kind::Name =>`.
        let is_arm = sign == "=>" && self.before.ends_with("::");
        let is_other = is_arm || sign == ":" && (self.before.trim_end().ends_with('?') || value.starts_with(':'));
        (!is_other).then_some((sign, value))
    }

    /// `name = Wrapper("value")` and `names = ["value", "value"]`.
    fn within_expression(&self) -> Vec<&'a str> {
        let Some((_, value)) = self.sign_and_value() else { return Vec::new() };
        let judge = |(literal, place)| match place {
            Place::Wrapped => self.if_secret(literal, Form::Quoted),
            Place::Item => self.item(literal, Form::Quoted),
            Place::Argument => self.if_secret(literal, Form::Quoted).filter(|it| values::is_opaque(it)),
        };
        literals::find(value.trim_start_matches(BLANKS)).into_iter().filter_map(judge).collect()
    }

    /// Judges a list item more strictly: the list may hold names, or validation rules such as `min:8`.
    fn item(&self, value: &'a str, form: Form) -> Option<&'a str> {
        let secrecy = self.secrecy.min(Secrecy::Likely);
        (!value.contains(':') && values::is_secret(self.text, secrecy, value, form)).then_some(value)
    }

    /// YAML's `name: |` with its text below, and `name:` with a value or a list below.
    fn below(&self) -> Vec<&'a str> {
        let Some((":", value)) = self.sign_and_value().filter(|_| self.starts_line()) else { return Vec::new() };
        self.block(yaml::without_properties(value.trim_start_matches(BLANKS)), self.column())
    }

    /// The secrets in a YAML block. `value` is the text after a key at `column`, including the lines below.
    fn block(&self, value: &'a str, column: usize) -> Vec<&'a str> {
        let rest_of_line = line(near(value));
        if yaml::opens_text(rest_of_line) {
            return yaml::block(value, column).filter_map(|text| self.if_secret(text, Form::Quoted)).collect();
        } else if !rest_of_line.is_empty() {
            return Vec::new();
        }
        let entries = yaml::block(value, column).take_while(|entry| !entry.contains(": ") && !entry.ends_with(':'));
        let judge = |entry: &'a str| match entry.strip_prefix("- ") {
            Some(item) if opening(item).is_some() => self.item(self.quoted(item)?, Form::Quoted),
            Some(item) => self.item(item.split(" #").next()?, Form::Line),
            None => self.scalar(entry, Form::Line),
        };
        entries.filter_map(judge).collect()
    }

    /// `- --name` and then `- value`.
    fn next_items(&self) -> Vec<&'a str> {
        let is_item = self.text.starts_with('-') && self.before[..self.column()].ends_with("- ");
        let is_alone = line(near(self.rest())).split('#').next().is_some_and(|rest| rest.trim().is_empty());
        let items = if is_item && is_alone { yaml::next_items(self.nearby(), self.column()) } else { Vec::new() };
        items.into_iter().filter_map(|item| self.scalar(item, Form::Data)).filter(|it| !it.starts_with('-')).collect()
    }

    /// `env.NAME || "value"` and `getenv("NAME") or "value"`.
    fn fallback(&self) -> Option<&'a str> {
        let rest = self.rest().trim_start_matches([')', ']', ' ']);
        let signs = ["||", "??", "?:", "or ", ".unwrap_or(", ".orElse(", ".unwrap_or_else(|_|"];
        let value = signs.iter().find_map(|sign| rest.strip_prefix(sign));
        self.quoted(
            value
                .or_else(|| rest.strip_prefix("{ ").filter(|_| self.before.contains("fetch(")))?
                .trim_start_matches(BLANKS),
        )
    }

    /// `get("NAME", "value")`, `"--name", "value"` and `setName("value")`.
    fn argument(&self) -> Option<&'a str> {
        if !self.is_quoted() {
            let method = self.text.rsplit('.').next().unwrap_or_default();
            let is_setter = words(method).next().is_some_and(|word| has("set with password", word));
            return self.quoted(self.after.strip_prefix('(').filter(|_| is_setter)?);
        }
        let call = self.before.trim_end_matches(QUOTES).trim_end_matches('\\').strip_suffix('(');
        let callee = call.and_then(|call| call.rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '_').next());
        if !self.text.starts_with("--") && !words(callee?).any(|word| has(SETTERS, word)) {
            return None;
        }
        let value = self.rest().strip_prefix(',')?.trim_start_matches(BLANKS);
        let value = next_line(value).unwrap_or(value);
        let value = ["default=", "default: "].iter().find_map(|label| value.strip_prefix(label)).unwrap_or(value);
        self.quoted(value).filter(|value| !value.starts_with('-'))
    }

    /// `--name value`, `ENV NAME value` and `name "value"`.
    fn spaced(&self) -> Option<&'a str> {
        let value = self.after.strip_prefix(BLANKS)?.trim_start_matches(BLANKS);
        if opening(value).is_some() {
            let is_statement = self.starts_line()
                || self.text.starts_with('-')
                || !self.text.bytes().any(|it| it.is_ascii_lowercase());
            return self.quoted(value).filter(|_| is_statement && !value.starts_with('`'));
        }
        let command = self.before.split_whitespace().next_back().unwrap_or_default();
        let is_variable = ["ENV", "setenv", "SetEnv", "setx"].contains(&command)
            || ["configure set ", "config set ", "CONFIG SET "].iter().any(|it| self.before.ends_with(it));
        // In a help text, an option is followed by a sentence, or by its argument's name in capitals.
        let mut following = line(near(value)).split(' ');
        let first = following.next().unwrap_or_default();
        let is_sentence = first.bytes().all(|byte| byte.is_ascii_lowercase())
            && [first].into_iter().chain(following.next()).any(values::is_small_word);
        let is_help = is_sentence
            || self.after.starts_with("  ")
            || !first.contains(|c: char| c.is_lowercase() || c.is_numeric());
        let is_short_option = self.text.starts_with('-') && self.secrecy == Secrecy::Certain && !command.is_empty();
        let is_option = (self.text.starts_with("--") || is_short_option && self.before.ends_with(' '))
            && !is_help
            && !first.starts_with('-');
        let is_evident = |value: &str| self.secrecy == Secrecy::Certain && values::is_opaque(value);
        self.bare(value, Form::Data).filter(|value| is_variable || is_option || is_evident(value))
    }

    /// `name: NAME` and then `value: …`, as YAML, JSON, XML and Terraform have it. A diff may show two values.
    fn paired(&self) -> Vec<&'a str> {
        let Some(left) = self.before_label() else { return Vec::new() };
        if self.after.starts_with("</") || self.is_quoted() && self.rest().starts_with('>') {
            let elements = std::iter::successors(next_element(self.after), |value| {
                next_element(&self.onwards(value)[value.len()..])
            });
            return elements.take(2).filter_map(|value| self.if_secret(value, Form::Quoted)).collect();
        }
        let mut rest = self.rest().trim_start_matches([',', '{', ' ', '\t']);
        let mut found = Vec::new();
        for _ in 0..4 {
            if next_line(rest).is_some() && !yaml::next_items(near(rest), left.len()).is_empty() {
                break;
            }
            rest = next_line(rest).unwrap_or(rest).trim_start_matches(['"', '\'', '\\']);
            let key = &rest[..rest.bytes().take_while(u8::is_ascii_alphabetic).count()];
            let value = rest[key.len()..].trim_start_matches(['"', '\'', '\\', ' ', '\t']).strip_prefix([':', '=']);
            match value.map(|value| value.trim_start_matches(BLANKS)) {
                Some(value) if has("value default", key) => found.extend(self.scalar(value, Form::Data)),
                Some(_) if has("type description sensitive", key) => {}
                _ => break,
            }
            rest = &rest[line(near(rest)).len()..];
        }
        found
    }

    /// Like `paired`, but with `value` first, or with other lines between the two.
    fn beside(&self) -> Vec<&'a str> {
        let Some(left) = self.before_label() else { return Vec::new() };
        if let Some((_, fields)) = left.rsplit_once(['{', '<']) {
            let starts = fields.match_indices(['v', 'V']).map(|(at, _)| &fields[at..]);
            return starts.filter_map(value_of).filter_map(|value| self.scalar(value, Form::Code)).collect();
        }
        let entries = yaml::siblings(self.above, self.nearby(), left.len());
        let judge = |value: &'a str| match yaml::opens_text(value) {
            true => self.block(self.onwards(value), left.len()),
            false => Vec::from_iter(self.scalar(value, Form::Data)),
        };
        entries.into_iter().filter_map(value_of).flat_map(judge).collect()
    }

    /// Extends a slice of `above` or `after` to the end of that text.
    fn onwards(&self, slice: &'a str) -> &'a str {
        let from = |text: &'a str| text.get(slice.as_ptr().addr().checked_sub(text.as_ptr().addr())?..);
        from(self.after).or_else(|| from(self.above)).unwrap_or(slice)
    }

    /// If this name is the value of a `name` or `key` field, the part of the line before that field.
    fn before_label(&self) -> Option<&'a str> {
        let label = self.before.trim_end_matches(|c: char| !c.is_ascii_alphabetic());
        let left = label.trim_end_matches(|c: char| c.is_ascii_alphabetic() || c == '_' || QUOTES.contains(&c));
        has("name key variable", words(label).last()?).then_some(left)
    }

    /// Whether only indentation, a list dash, a comment mark, or the margin of a diff or search precedes the name.
    fn starts_line(&self) -> bool {
        let before = self.before.trim_end_matches(QUOTES).trim_end();
        before.chars().next_back().is_none_or(|last| last.is_ascii_digit() || "-+#:@".contains(last))
    }

    fn scalar(&self, text: &'a str, form_if_bare: Form) -> Option<&'a str> {
        if opening(text).is_some() { self.quoted(text) } else { self.bare(text, form_if_bare) }
    }

    fn quoted(&self, text: &'a str) -> Option<&'a str> {
        let (quote, inside) = opening(text)?;
        // In `"name: " + x`, this quote closes a string rather than opening one.
        let is_within = !self.is_quoted() && self.before.matches(quote).count() % 2 == 1;
        if is_within && inside.starts_with([' ', '+', ',', ')', ';', '.', '}', ']', '\\', '%', '>', '<']) {
            return None;
        }
        // A string that was cut has no closing quote.
        let mut ends = memchr::memchr3_iter(*quote.as_bytes().last()?, b'\n', b'\r', inside.as_bytes());
        let is_escaped = |at: &usize| quote != "\\\"" && inside[..*at].ends_with('\\');
        let end = ends.find(|at| !is_escaped(at)).unwrap_or(inside.len());
        self.if_secret(without_scheme(line(&inside[..end])).trim_end_matches(['\\', ' ']), Form::Quoted)
    }

    fn bare(&self, text: &'a str, form: Form) -> Option<&'a str> {
        let text = without_scheme(text);
        let is_in_list = self.before.ends_with(['?', '&', ';']) || form == Form::Code;
        let is_end = |c: char| c.is_whitespace() || "\"'`\\".contains(c) || is_in_list && ",;&".contains(c);
        let near = near(text);
        let word = near.split(is_end).next().unwrap_or_default();
        let value = word.trim_end_matches([',', ';', ')', ']', '}', '.', ':']);
        let after = line(&near[value.len()..]).trim_start_matches(BLANKS);
        let form = match form {
            Form::Line if !after.is_empty() && !after.starts_with("# ") => Form::Code,
            // An argument of a call.
            Form::Data if after.starts_with([',', ')']) => Form::Code,
            form => form,
        };
        self.if_secret(value, form)?;
        Some(match word.len() == near.len() && near.len() < text.len() {
            true => text.split(is_end).next().unwrap_or_default(),
            false => value,
        })
    }

    fn if_secret(&self, value: &'a str, form: Form) -> Option<&'a str> {
        values::is_secret(self.text, self.secrecy, value, form).then_some(value)
    }
}

/// The parts of a line between quotes, brackets and the like that start within `WINDOW`, each with the text before it.
fn parts(line: &str) -> impl Iterator<Item = (&str, &str)> {
    let parts = line.split(['"', '\'', '\\', '<', '>', '[', ']', ':', '*']).map(str::trim_start);
    let with_lead = parts.map(|part| (&line[..part.as_ptr().addr() - line.as_ptr().addr()], part.trim_end()));
    with_lead.take_while(|(lead, _)| lead.len() <= WINDOW)
}

/// Splits off a string's opening quote, which is escaped if the string is nested in another.
fn opening(text: &str) -> Option<(&str, &str)> {
    let text =
        text.strip_prefix(['b', 'r', 'u', 'f', '@', 'L']).filter(|rest| rest.starts_with(['"', '\''])).unwrap_or(text);
    ["\"\"\"", "'''", "\"", "'", "`", "\\\""].into_iter().find_map(|quote| Some((quote, text.strip_prefix(quote)?)))
}

/// What follows the `=` of `: &str =` or of `string =`.
fn after_type(text: &str) -> Option<&str> {
    let typed = text.strip_prefix(':').or_else(|| text.strip_prefix("string")).or(text.strip_prefix("[]byte"))?;
    let is_of_type = |c: char| c.is_ascii_alphanumeric() || " &'_[]<>|?.".contains(c);
    let rest = &typed[near(typed).find(|c| !is_of_type(c))?..];
    rest.strip_prefix('=')
        .filter(|value| typed[..typed.len() - rest.len()].ends_with(' ') && !value.starts_with(['=', '>']))
}

/// What follows `value:` or `value=` at the start of a text.
fn value_of(entry: &str) -> Option<&str> {
    let (key, rest) = entry.trim_start_matches(QUOTES).split_at_checked("value".len())?;
    let value = rest.trim_start_matches(QUOTES).trim_start().strip_prefix([':', '='])?;
    key.eq_ignore_ascii_case("value").then(|| yaml::without_properties(value.trim_start()))
}

/// The content of a `<value>` or `<string>` element that follows the tag in which `text` starts.
fn next_element(text: &str) -> Option<&str> {
    let rest = &text[near(text).find('>')? + 1..];
    let rest = next_line(rest).unwrap_or(rest).trim_start_matches(BLANKS).strip_prefix('<')?;
    let (tag, content) = rest.split_at(near(rest).find('>')?);
    element(&content[1..]).filter(|_| words(tag).last().is_some_and(|word| has("value string", word)))
}

fn without_scheme(value: &str) -> &str {
    SCHEMES.iter().find_map(|scheme| value.strip_prefix(scheme)).unwrap_or(value)
}

/// The text before a closing tag, if it is a single line.
fn element(content: &str) -> Option<&str> {
    let content = match next_line(content) {
        // Keep the value's leading digits, which `next_line` strips. A diff's line number always ends in a blank.
        Some(next) => {
            &content[content[..content.len() - next.len()].trim_end_matches(|c: char| !c.is_whitespace()).len()..]
        }
        None => content,
    };
    let (value, rest) = content.split_at(memchr::memchr2(b'<', b'\n', content.as_bytes())?);
    next_line(rest).unwrap_or(rest).starts_with("</").then(|| value.trim_end())
}

fn near(text: &str) -> &str {
    &text[..text.floor_char_boundary(WINDOW)]
}

fn line(text: &str) -> &str {
    &text[..memchr::memchr2(b'\n', b'\r', text.as_bytes()).unwrap_or(text.len())]
}

/// If `text` starts at the end of a line: the next line, without indentation or a diff's number and sign.
fn next_line(text: &str) -> Option<&str> {
    let next = text.trim_start_matches([' ', '\t', '\r']).strip_prefix('\n')?;
    Some(next.trim_start_matches(|c: char| c.is_ascii_digit() || " \t+-".contains(c)))
}
