//! A mock of GitLab's API under the sub-path `/gitlab`, as strict as GitLab about positions, pages and quick actions.
//! The request is `acme/web/shop!7`.

use serde_json::{Value, json};

use super::forge::{File, Mock, Note, State, Status, TOKEN};
use super::{Request, Response, Sandbox};

pub const JOB_TOKEN: &str = "job-token-of-the-pipeline";

/// Serves a repository that `Sandbox::branch` has made.
pub fn gitlab(repository: Sandbox) -> Mock {
    Mock::start("gitlab", "/gitlab", "acme/web/shop", repository, answer)
}

/// An error is a status and a message.
type Answer = Result<Response, (u16, &'static str)>;

const NOT_FOUND: (u16, &str) = (404, "404 Not found");

fn answer(state: &mut State, request: &Request) -> Response {
    let route = request.route("/gitlab/api/v4/").unwrap_or_default();
    let route: Vec<_> = route.iter().map(String::as_str).collect();
    let is_open_to_jobs = request.method == "GET" && matches!(route[..], [_, _, "merge_requests", _]);
    let is_authorized = request.header("authorization") == Some(&format!("Bearer {TOKEN}"))
        || (request.header("job-token") == Some(JOB_TOKEN) && is_open_to_jobs);
    let answer = match &route[..] {
        _ if !is_authorized => Err((401, "401 Unauthorized")),
        ["user"] => Ok(Response::json(200, json!({ "username": "bot" }))),
        ["projects", "acme/web/shop", rest @ ..] if request.method == "GET" => read(state, request, rest),
        _ if state.read_only => Err((403, "insufficient_scope")),
        ["projects", "acme/web/shop", "statuses", commit] => set_status(state, commit, &request.json()),
        ["projects", "acme/web/shop", "merge_requests", "7", "notes", id] if request.method == "DELETE" => {
            state.edit_or_delete(id, |_| true, None).map(|_| Response::new(204, "text/plain", "")).ok_or(NOT_FOUND)
        }
        ["projects", "acme/web/shop", "merge_requests", rest @ ..] => write(state, &request.json(), rest),
        _ => Err((404, "404 Project Not Found")),
    };
    answer.unwrap_or_else(|(status, message)| Response::json(status, json!({ "message": message })))
}

fn read(state: &State, request: &Request, route: &[&str]) -> Answer {
    let one = |body| Ok(Response::json(200, body));
    let items: Vec<Value> = match route {
        [] => return one(json!({ "id": 1, "default_branch": "main" })),
        ["merge_requests"] if state.state == "open" && request.query("source_branch").as_deref() == Some("feature") => {
            vec![merge_request(state)]
        }
        ["merge_requests"] if state.state != "none" && request.query("state").as_deref() == Some("all") => {
            vec![merge_request(state)]
        }
        ["merge_requests"] => Vec::new(),
        ["repository", "commits", commit, "statuses"] => {
            let is_asked =
                |status: &Status| status.commit == *commit && request.query("name").as_ref() == Some(&status.name);
            let job = |(id, status): (usize, &Status)| json!({ "id": id, "status": status.state.replace("failure", "failed"), "description": status.description });
            state.statuses.iter().enumerate().filter(|(_, status)| is_asked(status)).map(job).collect()
        }
        ["merge_requests", "7"] if state.state != "none" => return one(merge_request(state)),
        ["merge_requests", "7", "diffs"]
            if request.query("per_page").is_some_and(|size| size.parse::<usize>().unwrap() > 30) =>
        {
            return Err((500, "500 Internal Server Error"));
        }
        ["merge_requests", "7", "diffs"] => state.listed().map(diff).collect(),
        ["merge_requests", "7", "discussions"] => {
            state.notes.iter().filter(|note| note.id == note.thread).map(|first| discussion(state, first.id)).collect()
        }
        ["merge_requests", "7", "approvals"] => {
            let approvals = Vec::from_iter(state.approved.then(|| json!({ "user": { "username": "bot" } })));
            return one(json!({ "approved_by": approvals }));
        }
        ["issues", number] => {
            let (title, body) = state.issues.get(&number.parse().unwrap()).ok_or(NOT_FOUND)?;
            let url = format!("{}/acme/web/shop/-/issues/{number}", state.site);
            return one(json!({ "title": title, "description": body, "web_url": url }));
        }
        ["repository", "files", path, "raw"] => {
            return Ok(Response::new(
                200,
                "text/plain",
                state.blob(&request.query("ref").unwrap(), path).ok_or(NOT_FOUND)?,
            ));
        }
        ["members", "all"] => {
            vec![json!({ "username": "alice", "access_level": 30 }), json!({ "username": "guest", "access_level": 10 })]
        }
        ["repository", "tree"] => {
            let entry = |(path, id)| json!({ "path": path, "id": id, "type": "blob" });
            state.tree(&request.query("ref").unwrap()).into_iter().map(entry).collect()
        }
        ["repository", "branches", "feature"] => return one(json!({ "commit": { "id": state.tip() } })),
        ["pipelines", "5", "jobs"] => {
            let jobs = state.jobs.iter().enumerate();
            jobs.map(
                |(id, job)| json!({ "id": id, "name": job.name, "status": job.status, "allow_failure": !job.required }),
            )
            .collect()
        }
        ["jobs", id, "trace"] => {
            return Ok(Response::new(200, "text/plain", state.jobs[id.parse::<usize>().unwrap()].log.clone()));
        }
        _ => return Err(NOT_FOUND),
    };
    let (page, next) = request.page(items, 20);
    Ok(next.iter().fold(Response::json(200, page), |response, next| response.header("Link", next)))
}

fn write(state: &mut State, body: &Value, route: &[&str]) -> Answer {
    let first = |state: &State, id: &str| {
        state.notes.iter().find(|note| format!("d{}", note.id) == id).cloned().ok_or(NOT_FOUND)
    };
    let answer = match route {
        [] if state.state == "open" => {
            return Err((409, "Another open merge request already exists for this source branch"));
        }
        [] if body["source_branch"] == "feature" && body["target_branch"] == "main" => {
            state.title = body["title"].as_str().unwrap().into();
            state.state = "open";
            state.draft = state.title.starts_with("Draft:");
            state.description = new_note(state, &body["description"])?.body;
            merge_request(state)
        }
        ["7", "notes"] => {
            let new = new_note(state, &body["body"])?;
            note(&state.add(new))
        }
        ["7", "notes", id] => {
            let body = new_note(state, &body["body"])?.body;
            return Ok(Response::json(200, note(&state.edit_or_delete(id, |_| true, Some(body)).ok_or(NOT_FOUND)?)));
        }
        ["7", "discussions"] => {
            let place = body.get("position").map(|position| place(state, position)).transpose()?;
            let new = Note { place, resolved: Some(false), ..new_note(state, &body["body"])? };
            let id = state.add(new).id;
            discussion(state, id)
        }
        ["7", "discussions", id, "notes"] => {
            let Note { thread, place, resolved, .. } = first(state, id)?;
            // A reply makes a thread of a plain note.
            let resolved = resolved.or(Some(false));
            state.notes.iter_mut().filter(|note| note.thread == thread).for_each(|note| note.resolved = resolved);
            let new = Note { thread, place, resolved, ..new_note(state, &body["body"])? };
            note(&state.add(new))
        }
        ["7", "discussions", id] if body["resolved"].is_boolean() => {
            let first = first(state, id)?;
            first.resolved.ok_or((403, "403 Forbidden"))?;
            state.resolve(first.id, body["resolved"] == true);
            discussion(state, first.id)
        }
        ["7", "approve"] if state.approved => return Err((401, "401 Unauthorized")),
        ["7", "approve"] if body["sha"] == state.head => {
            state.approved = true;
            json!({})
        }
        _ => return Err(NOT_FOUND),
    };
    Ok(Response::json(201, answer))
}

/// Refuses a status outside the request's pipeline. GitLab would accept it, in a new pipeline that hides the real one.
fn set_status(state: &mut State, commit: &str, body: &Value) -> Answer {
    let [name, word, description] = ["name", "state", "description"].map(|key| body[key].as_str().unwrap());
    if !["pending", "running", "success", "failed", "canceled"].contains(&word) {
        return Err((400, "state does not have a valid value"));
    }
    if commit == state.head && (body["pipeline_id"] != 5 || body["ref"] != "refs/merge-requests/7/head") {
        return Err((400, "that is not the request's pipeline"));
    }
    let word = word.replace("failed", "failure");
    state.statuses.push(Status {
        commit: commit.into(),
        name: name.into(),
        state: word,
        description: description.into(),
    });
    Ok(Response::json(201, json!({ "id": state.statuses.len() })))
}

/// A line that starts with `/merge` merges the request. Unlike on GitLab, it does so even inside a code block.
fn new_note(state: &mut State, body: &Value) -> Result<Note, (u16, &'static str)> {
    let body = body.as_str().unwrap_or_default().replace('\r', "");
    if body.to_lowercase().trim_start().lines().any(|line| line.starts_with("/merge")) {
        state.state = "merged";
    }
    if body.is_empty() || body.chars().count() > 1_000_000 {
        return Err((400, "Note is blank or too long"));
    }
    Ok(Note { author: "bot".into(), body, ..Note::default() })
}

fn place(state: &State, position: &Value) -> Result<(String, &'static str, u32), (u16, &'static str)> {
    let old = position["old_line"].as_u64();
    let new = position["new_line"].as_u64();
    let commits = [("base_sha", &state.merge_base), ("start_sha", &state.base), ("head_sha", &state.head)];
    let is_current = position["position_type"] == "text" && commits.iter().all(|(key, sha)| position[key] == **sha);
    let file = state.listed().find(|file| position["new_path"] == file.path && position["old_path"] == file.old_path);
    let file = file.filter(|file| is_current && file.lines().iter().any(|line| (line.1, line.2) == (old, new)));
    let file = file.ok_or((400, "400 Bad request - Note {:line_code=>[\"must be a valid line code\"]}"))?;
    Ok((file.path, if new.is_some() { "new" } else { "old" }, new.or(old).unwrap() as u32))
}

fn merge_request(state: &State) -> Value {
    let count = if state.files.len() > state.max_files {
        format!("{}+", state.max_files)
    } else {
        state.files.len().to_string()
    };
    let status = ["failed", "running"]
        .into_iter()
        .find(|status| state.jobs.iter().any(|job| job.required && job.status == *status));
    json!({
        "iid": 7, "web_url": format!("{}/acme/web/shop/-/merge_requests/7", state.site),
        "author": { "username": "alice" },
        "title": state.title, "description": state.description,
        "state": state.state.replace("open", "opened"), "draft": state.draft,
        "project_id": 1, "source_project_id": 1, "target_project_id": 1, "source_branch": "feature",
        "target_branch": "main",
        "sha": state.head, "diff_refs": { "base_sha": state.merge_base, "start_sha": state.base,
        "head_sha": state.head },
        "changes_count": count,
        "head_pipeline": {
            "id": 5, "project_id": 1, "status": status.unwrap_or("success"),
            "sha": state.head, "ref": "refs/merge-requests/7/head",
        },
    })
}

fn diff(File { status, old_path, path, patch }: File) -> Value {
    json!({
        "old_path": old_path, "new_path": path, "diff": if patch.is_empty() { patch } else { patch + "\n" },
        "new_file": status == 'A', "deleted_file": status == 'D', "renamed_file": status == 'R',
    })
}

fn discussion(state: &State, thread: usize) -> Value {
    let notes: Value = state.notes.iter().filter(|note| note.thread == thread).map(note).collect();
    json!({ "id": format!("d{thread}"), "notes": notes })
}

fn note(note: &Note) -> Value {
    let position =
        note.place.as_ref().map(|(path, side, line)| json!({ "new_path": path, format!("{side}_line"): line }));
    json!({
        "id": note.id, "body": note.body, "author": { "username": note.author },
        "created_at": "2026-01-01T00:00:00.000Z",
        "system": false, "resolvable": note.resolved.is_some(), "resolved": note.resolved, "position": position,
    })
}
