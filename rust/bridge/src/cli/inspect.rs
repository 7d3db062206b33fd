//! `agentgatt list` and `info`

use std::sync::Arc;

use agentgatt::{
    address::Address,
    catalog::{Catalog, Effect, Entry},
};
use rmcp::model::{MetaObject, Tool};
use serde_json::{Value, json};

use super::{Exit, Options, output, values};

pub async fn list(device: Address, options: &Options) -> Result<(), Exit> {
    let catalog = options
        .with_device(device, async |link, _| Ok(link.catalog))
        .await?;
    catalog
        .skipped
        .iter()
        .for_each(|why| tracing::warn!("{why}"));
    let json = json!({
        "tools": Vec::from_iter(items(&catalog.tools)),
        "resources": Vec::from_iter(items(&catalog.resources)),
        "resourceTemplates": Vec::from_iter(items(&catalog.templates)),
        "prompts": Vec::from_iter(items(&catalog.prompts)),
    });
    options.show(&json, &overview(&catalog))
}

fn items<T>(entries: &[Arc<Entry<T>>]) -> impl Iterator<Item = &T> {
    entries.iter().map(|entry| &entry.item)
}

fn overview(catalog: &Catalog) -> String {
    let row = |name: &str, kind: &str, meta, description: Option<&str>| {
        [
            format!("  {name}"),
            kind.to_owned(),
            description.unwrap_or_default().to_owned() + &guards(meta),
        ]
    };
    let tools = items(&catalog.tools).flat_map(|tool| {
        let effect = match Effect::of(tool) {
            Effect::Reads => "read-only",
            Effect::Acts => "acts",
            Effect::Destroys => "destructive",
        };
        [row(
            &tool.name,
            effect,
            &tool.meta,
            tool.description.as_deref(),
        )]
        .into_iter()
        .chain(arguments(tool))
    });
    let resources = items(&catalog.resources).map(|item| {
        row(
            &item.uri,
            item.mime_type.as_deref().unwrap_or_default(),
            &item.meta,
            item.description.as_deref(),
        )
    });
    let templates = items(&catalog.templates).map(|item| {
        let kind = item.mime_type.as_deref().unwrap_or_default();
        row(
            &item.uri_template,
            kind,
            &item.meta,
            item.description.as_deref(),
        )
    });
    let prompts = items(&catalog.prompts).map(|item| {
        let arguments: Vec<_> = item
            .arguments
            .iter()
            .flatten()
            .map(|a| a.name.as_str())
            .collect();
        row(
            &item.name,
            &arguments.join(", "),
            &item.meta,
            item.description.as_deref(),
        )
    });
    let sections = [
        ("Tools", output::table(tools)),
        ("Resources", output::table(resources)),
        ("Resource templates", output::table(templates)),
        ("Prompts", output::table(prompts)),
    ];
    let filled = sections.into_iter().filter(|(_, table)| !table.is_empty());
    filled
        .map(|(title, table)| format!("{title}\n{table}"))
        .collect::<Vec<_>>()
        .join("\n")
}

/// A definition's scope and rate limit, each after a space and in brackets.
fn guards(meta: &Option<MetaObject>) -> String {
    let meta = json!(meta);
    let scope = meta.get("agentgatt/scope").map(output::plain);
    let rate = meta.get("agentgatt/rate");
    let rate = rate.map(|rate| format!("{} per {} ms", rate["calls"], rate["ms"]));
    let guards = scope.into_iter().chain(rate);
    guards.map(|guard| format!(" [{guard}]")).collect()
}

fn arguments(tool: &Tool) -> impl Iterator<Item = [String; 3]> {
    let properties = tool
        .input_schema
        .get("properties")
        .and_then(Value::as_object);
    properties.into_iter().flatten().map(|(name, schema)| {
        let name = match values::required(&tool.input_schema).any(|required| required == name) {
            true => format!("    {name}="),
            false => format!("    [{name}=]"),
        };
        [
            name,
            values::outline(schema),
            schema["description"]
                .as_str()
                .unwrap_or_default()
                .to_owned(),
        ]
    })
}

pub async fn info(device: Address, options: &Options) -> Result<(), Exit> {
    let info = json!(
        options
            .with_device(device, async |link, _| Ok(link.info))
            .await?
    );
    let members = info
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(_, value)| !value.is_null());
    let rows = members.map(|(key, value)| match value {
        Value::Object(set) => [
            key.clone(),
            set.keys().cloned().collect::<Vec<_>>().join(", "),
        ],
        value => [key.clone(), output::plain(value)],
    });
    options.show(&info, &output::table(rows))
}
