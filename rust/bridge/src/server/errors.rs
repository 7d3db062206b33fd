//! How failures reach a client. A device's own codes do not: clients give some other meanings.

use agentgatt_core::code;
use rmcp::{
    ErrorData,
    model::{CallToolResult, ContentBlock, ErrorCode, JsonObject, MetaObject},
};
use serde_json::json;

use super::Hub;
use crate::{
    access::Grant,
    session::{Failure, Outcome},
    suggest,
};

/// A result rather than an error, so that the model sees it and no client retries it.
pub fn of_call(failure: Failure) -> CallToolResult {
    let mut result = CallToolResult::error(vec![ContentBlock::text(failure.explain())]);
    let outcome = (Outcome::MEMBER.to_owned(), json!(failure.outcome()));
    result.meta = Some(MetaObject(JsonObject::from_iter([outcome])));
    result
}

pub fn not_run(why: String) -> CallToolResult {
    of_call(Failure::NotSent(why))
}

/// For a request that the client's token does not allow.
pub fn forbidden(why: impl ToString) -> ErrorData {
    ErrorData::invalid_request(why.to_string(), None)
}

pub fn of_request(failure: Failure) -> ErrorData {
    match failure {
        Failure::Device {
            code: code::INVALID_PARAMS,
            message,
        } => ErrorData::invalid_params(message, None),
        other => ErrorData::internal_error(other.to_string(), None),
    }
}

/// The error by which the 2026 revision says that the client cannot be asked, if that is the cause.
pub fn of_lack(failure: &Failure) -> Option<ErrorData> {
    let Failure::Lacking(needed) = failure else {
        return None;
    };
    Some(ErrorData::new(
        ErrorCode::MISSING_REQUIRED_CLIENT_CAPABILITY,
        failure.to_string(),
        Some(json!({"requiredCapabilities": needed.capabilities()})),
    ))
}

pub fn of_resource(hub: &Hub, grant: &Grant, uri: &str, failure: Failure) -> ErrorData {
    match failure.is_unknown_resource() {
        true => unknown_resource(hub, grant, uri),
        false => of_request(failure),
    }
}

pub fn unknown_resource(hub: &Hub, grant: &Grant, uri: &str) -> ErrorData {
    let directory = hub.directory();
    let listed = grant
        .among(&directory.offered_resources)
        .map(|r| r.uri.as_str());
    let templates = grant.among(&directory.offered_templates);
    let known = listed.chain(templates.map(|template| template.uri_template.as_str()));
    let why = suggest::unknown("resource", uri, known);
    ErrorData::resource_not_found(why, Some(json!({"uri": uri})))
}
