//! A mock of GitHub Enterprise's API, as strict as GitHub about anchors, sizes and pages. The request is `acme/shop#7`.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::forge::{File, Mock, Note, State, Status, TOKEN};
use super::{Request, Response, Sandbox, github_spec};

const MAX_CHARACTERS: usize = 65_536;

/// Serves a repository that `Sandbox::branch` has made.
pub fn github(repository: Sandbox) -> Mock {
    // Loaded now, so that a missing description fails the test's own thread and not the server's.
    github_spec::is_available();
    Mock::start("github", "", "acme/shop", repository, answer)
}

/// The status, the body and the link to the next page, or else an error's status and message.
type Answer = Result<(u16, Value, Option<String>), (u16, &'static str)>;

fn answer(state: &mut State, request: &Request) -> Response {
    let token = request.header("authorization");
    let route = request.route("/api/v3/").unwrap_or_default();
    let route: Vec<_> = route.iter().map(String::as_str).collect();
    let is_read = request.method == "GET" || request.body.contains("\"query\":\"query");
    let answer = match &route[..] {
        _ if token.is_some_and(|token| token != format!("Bearer {TOKEN}")) => Err((401, "Bad credentials")),
        _ if token.is_none() && (request.method != "GET" || route == ["user"]) => Err((401, "Requires authentication")),
        _ if state.read_only && !is_read => Err((403, "Resource not accessible by integration")),
        _ if request.path == "/api/graphql" => return Response::json(200, graphql(state, &request.json())),
        ["user"] if state.is_app => Err((403, "Resource not accessible by integration")),
        ["user"] => Ok((200, user("bot"), None)),
        ["repos", "acme", "shop", "contents", path @ ..] => {
            match state.blob(&request.query("ref").unwrap(), &path.join("/")) {
                Some(bytes) => return Response::new(200, "application/vnd.github.raw+json", bytes),
                None => Err((404, "Not Found")),
            }
        }
        ["repos", "acme", "shop", "actions", "jobs", job, "logs"] => {
            return Response::new(302, "text/plain", "").header("Location", &format!("/stored-logs/{job}"));
        }
        ["repos", "acme", "shop", rest @ ..] if is_read => read(state, request, rest),
        ["repos", "acme", "shop", kind @ ("issues" | "pulls"), "comments", id] if request.method == "DELETE" => {
            let is_kind = if *kind == "pulls" { |note: &Note| note.place.is_some() } else { is_plain };
            state.edit_or_delete(id, is_kind, None).map(|_| (204, Value::Null, None)).ok_or((404, "Not Found"))
        }
        ["repos", "acme", "shop", rest @ ..] => write(state, &request.json(), rest),
        _ => match request.path.strip_prefix("/stored-logs/") {
            Some(job) => {
                return Response::new(200, "text/plain", state.jobs[job.parse::<usize>().unwrap()].log.clone());
            }
            None => Err((404, "Not Found")),
        },
    };
    match answer {
        Ok((status, body, next)) => {
            state.violations.extend(github_spec::violations(request, &route, status, &body));
            if status == 204 {
                return Response::new(204, "text/plain", "");
            }
            next.iter().fold(Response::json(status, body), |response, next| response.header("Link", next))
        }
        Err((422, message)) => Response::json(422, json!({ "message": "Unprocessable Entity", "errors": [message] })),
        Err((status, message)) => Response::json(status, json!({ "message": message })),
    }
}

fn read(state: &State, request: &Request, route: &[&str]) -> Answer {
    let notes =
        |wanted: fn(&Note) -> bool| state.notes.iter().filter(|one| wanted(one)).map(|one| note(state, one)).collect();
    let one = |body| Ok((200, body, None));
    let items: Vec<Value> = match route {
        [] => return one(json!({ "default_branch": "main" })),
        ["pulls"] if state.state == "open" && request.query("head").as_deref() == Some("acme:feature") => {
            vec![pull_summary(state)]
        }
        ["pulls"] if state.state != "none" && request.query("state").as_deref() == Some("all") => {
            vec![pull_summary(state)]
        }
        ["pulls"] => Vec::new(),
        ["pulls", "7"] if state.state != "none" => return one(pull(state)),
        ["pulls", "7", "files"] => state.listed().map(file).collect(),
        ["issues", "7", "comments"] => notes(is_plain),
        ["pulls", "7", "reviews"] => notes(|note| note.review.is_some()),
        ["pulls", "7", "comments"] => notes(|note| note.place.is_some()),
        ["issues", number] => {
            let (title, body) = state.issues.get(&number.parse().unwrap()).ok_or((404, "Not Found"))?;
            let url = format!("{}/acme/shop/issues/{number}", state.site);
            return one(json!({ "title": title, "body": body, "html_url": url }));
        }
        ["collaborators", login, "permission"] => {
            let permission = if *login == "alice" { "write" } else { "read" };
            return one(json!({ "permission": permission }));
        }
        ["compare", _] => return one(json!({ "merge_base_commit": { "sha": state.merge_base } })),
        ["git", "trees", commit] => {
            let entry = |(path, sha)| json!({ "path": path, "sha": sha, "type": "blob" });
            return one(
                json!({ "tree": Value::from_iter(state.tree(commit).into_iter().map(entry)), "truncated": false }),
            );
        }
        ["branches", "feature"] => return one(json!({ "commit": { "sha": state.tip() } })),
        ["branches", "main"] => {
            let contexts: Value = state.jobs.iter().filter(|job| job.required).map(|job| job.name).collect();
            return one(json!({ "protection": { "required_status_checks": { "contexts": contexts } } }));
        }
        ["rules", "branches", "main"] => Vec::new(),
        ["commits", commit, "status"] => {
            let own = state.statuses.iter().filter(|status| status.commit == *commit);
            let latest: BTreeMap<_, _> = own.map(|status| (&status.name, status_json(status))).collect();
            return one(json!({ "statuses": Value::from_iter(latest.into_values()) }));
        }
        ["commits", _, "check-runs"] => {
            let runs = state.jobs.iter().enumerate().map(|(id, job)| {
                let conclusion = Some(job.status.replace("failed", "failure")).filter(|status| status != "running");
                let output = json!({ "title": null, "summary": null, "text": null });
                let app = json!({ "slug": "github-actions" });
                json!({ "id": id, "name": job.name, "conclusion": conclusion, "app": app, "output": output })
            });
            let (runs, next) = request.page(runs.collect(), 30);
            return Ok((200, json!({ "check_runs": runs }), next));
        }
        _ => return Err((404, "Not Found")),
    };
    let (page, next) = request.page(items, 30);
    Ok((200, page, next))
}

fn write(state: &mut State, body: &Value, route: &[&str]) -> Answer {
    let (status, new) = match route {
        ["issues", "7", "comments"] => (201, new_note(body)?),
        ["issues", "comments", id] | ["pulls", "7", "reviews", id] => {
            let is_kind = if route[0] == "pulls" { |note: &Note| note.review.is_some() } else { is_plain };
            let edited = state.edit_or_delete(id, is_kind, Some(new_note(body)?.body)).ok_or((404, "Not Found"))?;
            return Ok((200, note(state, &edited), None));
        }
        ["statuses", commit] => {
            let [name, word, description] = ["context", "state", "description"].map(|key| body[key].as_str().unwrap());
            if description.chars().count() > 140 || description.chars().any(|c| c.len_utf8() > 3) {
                return Err((422, "Description is too long, or has 4-byte Unicode"));
            }
            let status = Status {
                commit: (*commit).into(),
                name: name.into(),
                state: word.into(),
                description: description.into(),
            };
            state.statuses.push(status.clone());
            return Ok((201, status_json(&status), None));
        }
        ["pulls", "7", "comments"] => (201, line_comment(state, body, &body["commit_id"])?),
        ["pulls", "7", "comments", id, "replies"] => {
            let first = state
                .notes
                .iter()
                .find(|note| note.id.to_string() == *id && note.id == note.thread && note.place.is_some());
            (201, Note { author: "bot".into(), body: new_note(body)?.body, ..first.ok_or((404, "Not Found"))?.clone() })
        }
        ["pulls", "7", "reviews"] => {
            let review = match body["event"].as_str() {
                Some("COMMENT") => "COMMENTED",
                Some("APPROVE") => "APPROVED",
                Some("REQUEST_CHANGES") => "CHANGES_REQUESTED",
                _ => "PENDING",
            };
            let has_only_comments = body["body"] == "" && body["comments"][0].is_object();
            let text =
                if has_only_comments { Note { author: "bot".into(), ..Note::default() } } else { new_note(body)? };
            let review = Note { review: Some(review.into()), ..text };
            let comments = body["comments"].as_array().into_iter().flatten();
            let comments: Vec<_> =
                comments.map(|comment| line_comment(state, comment, &body["commit_id"])).collect::<Result<_, _>>()?;
            let review = state.add(review);
            comments.into_iter().for_each(|comment| drop(state.add(comment)));
            return Ok((200, note(state, &review), None));
        }
        ["pulls", "7", "reviews", id, "dismissals"] => {
            let review = state.notes.iter_mut().find(|note| note.id.to_string() == *id).ok_or((404, "Not Found"))?;
            review.review = Some("DISMISSED".into());
            let review = review.clone();
            return Ok((200, note(state, &review), None));
        }
        ["pulls"] if state.state == "open" => return Err((422, "A pull request already exists for acme:feature.")),
        ["pulls"] if body["head"] == "feature" && body["base"] == "main" => {
            state.description = new_note(body)?.body;
            state.title = body["title"].as_str().unwrap().into();
            state.state = "open";
            state.draft = body["draft"] == true;
            return Ok((201, pull(state), None));
        }
        _ => return Err((404, "Not Found")),
    };
    let new = state.add(new);
    Ok((status, note(state, &new), None))
}

fn is_plain(note: &Note) -> bool {
    note.place.is_none() && note.review.is_none()
}

fn status_json(status: &Status) -> Value {
    json!({ "context": status.name, "state": status.state, "description": status.description })
}

fn new_note(body: &Value) -> Result<Note, (u16, &'static str)> {
    match body["body"].as_str().unwrap_or_default() {
        "" => Err((422, "Body cannot be blank")),
        text if text.chars().count() > MAX_CHARACTERS => Err((422, "Body is too long (maximum is 65536 characters)")),
        text => Ok(Note { author: "bot".into(), body: text.into(), ..Note::default() }),
    }
}

fn line_comment(state: &State, comment: &Value, commit: &Value) -> Result<Note, (u16, &'static str)> {
    let file = state.listed().find(|file| comment["path"] == file.path).ok_or((422, "Path could not be resolved"))?;
    let find = |line: &str, side: &str| {
        let is_that_line = |&(_, old, new): &_| {
            comment[line].as_u64().is_some_and(|line| Some(line) == if comment[side] == "LEFT" { old } else { new })
        };
        file.lines()
            .into_iter()
            .enumerate()
            .find(|(_, line)| is_that_line(line))
            .ok_or((422, "Line could not be resolved"))
    };
    let (end, (hunk, ..)) = find("line", "side")?;
    if !comment["start_line"].is_null() {
        let (start, (start_hunk, ..)) = find("start_line", "start_side")?;
        if start >= end || start_hunk != hunk {
            return Err((422, "Start line must precede the end line, in the same hunk"));
        }
    }
    if *commit != state.head {
        return Err((422, "commit_id is not part of the pull request"));
    }
    let place =
        (file.path, if comment["side"] == "LEFT" { "old" } else { "new" }, comment["line"].as_u64().unwrap() as u32);
    Ok(Note { place: Some(place), resolved: Some(false), ..new_note(comment)? })
}

/// Lists two threads a page, so that a client has to follow the cursor.
fn graphql(state: &mut State, request: &Value) -> Value {
    let query = request["query"].as_str().unwrap();
    let variables = &request["variables"];
    if query.contains("viewer") {
        return json!({ "data": { "viewer": { "login": "bot" } } });
    }
    if query.contains("resolveReviewThread") {
        let resolved = !query.contains("unresolveReviewThread");
        state
            .resolve(variables["threadId"].as_str().unwrap().strip_prefix("PRRT_").unwrap().parse().unwrap(), resolved);
        let mutation = if resolved { "resolveReviewThread" } else { "unresolveReviewThread" };
        return json!({ "data": { mutation: { "thread": { "isResolved": resolved } } } });
    }
    let firsts: Vec<_> = state.notes.iter().filter(|note| note.place.is_some() && note.id == note.thread).collect();
    let start = variables["after"].as_str().map_or(0, |cursor| cursor.parse().unwrap());
    let thread = |first: &&Note| {
        let comments = json!({ "nodes": [{ "fullDatabaseId": first.id.to_string() }] });
        json!({ "id": format!("PRRT_{}", first.id), "isResolved": first.resolved, "comments": comments })
    };
    let nodes: Value = firsts.iter().skip(start).take(2).map(thread).collect();
    let page = json!({ "hasNextPage": start + 2 < firsts.len(), "endCursor": (start + 2).to_string() });
    json!({ "data": { "repository": { "pullRequest": { "reviewThreads": { "pageInfo": page, "nodes": nodes } } } } })
}

fn user(login: &str) -> Value {
    json!({ "login": login, "type": "User" })
}

fn pull_summary(state: &State) -> Value {
    let end = |name, sha| json!({ "ref": name, "sha": sha, "repo": { "full_name": "acme/shop" } });
    json!({
        "number": 7, "html_url": format!("{}/acme/shop/pull/7", state.site), "user": user("alice"),
        "title": state.title, "body": Some(&state.description).filter(|body| !body.is_empty()),
        "state": if state.state == "open" { "open" } else { "closed" }, "draft": state.draft,
        "base": end("main", &state.base), "head": end("feature", &state.head),
    })
}

fn pull(state: &State) -> Value {
    let mut pull = pull_summary(state);
    pull["merged"] = (state.state == "merged").into();
    pull["changed_files"] = state.files.len().into();
    pull
}

fn file(File { status, old_path, path, patch }: File) -> Value {
    let count = |sign| patch.lines().filter(|line| line.starts_with(sign)).count();
    let status = [('A', "added"), ('D', "removed"), ('R', "renamed")].into_iter().find(|(letter, _)| *letter == status);
    let status = status.map_or("modified", |(_, word)| word);
    let mut file = json!({ "filename": path, "status": status, "additions": count('+'), "deletions": count('-') });
    if old_path != path {
        file["previous_filename"] = old_path.into();
    }
    if !patch.is_empty() {
        file["patch"] = patch.into();
    }
    file
}

fn note(state: &State, note: &Note) -> Value {
    let url = format!("{}/acme/shop/pull/7#comment-{}", state.site, note.id);
    let mut json = json!({ "id": note.id, "user": user(&note.author), "body": note.body, "html_url": url });
    json[if note.review.is_some() { "submitted_at" } else { "created_at" }] = "2026-01-01T00:00:00Z".into();
    if let Some(review) = &note.review {
        json["state"] = review.as_str().into();
    }
    if let Some((path, side, line)) = &note.place {
        json["path"] = path.as_str().into();
        json["line"] = (*line).into();
        json["side"] = if *side == "old" { "LEFT" } else { "RIGHT" }.into();
    }
    if note.thread != note.id {
        json["in_reply_to_id"] = note.thread.into();
    }
    json
}
