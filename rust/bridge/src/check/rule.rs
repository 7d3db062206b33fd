//! The rules, and where the protocol states each.

/// One thing that version 1 asks of a device, itself or by way of JSON-RPC and MCP.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs)]
pub enum Rule {
    Service,
    Meta,
    Framing,
    JsonRpc,
    OneReply,
    Initialize,
    UnknownMethod,
    Notifications,
    Tools,
    ToolCall,
    Resources,
    UnknownResource,
    Prompts,
    Reassembly,
    BackToBack,
    MaxSize,
    InvalidJson,
    InvalidRequest,
    Id,
    Reconnect,
}

use Rule::*;

/// Each rule with its name, its section of the protocol and its demand. Scripts rely on the names.
#[rustfmt::skip]
pub(super) const RULES: [(Rule, &str, &str, &str); 20] = [
    (Service, "service", "3", "The service has its three characteristics, their properties and a CCCD"),
    (Meta, "meta", "4.2, 6", "Meta has protocol, version and maxMessageSize"),
    (Framing, "framing", "4", "Each frame holds as many bytes of UTF-8 JSON as its prefix says"),
    (JsonRpc, "json-rpc", "5", "Each message is JSON-RPC 2.0"),
    (OneReply, "one-reply", "5", "No request is answered twice"),
    (Initialize, "initialize", "5.1", "initialize gives protocolVersion, capabilities and serverInfo"),
    (UnknownMethod, "unknown-method", "7.2", "An unknown method gets error -32601"),
    (Notifications, "notifications", "5", "No notification is answered"),
    (Tools, "tools", "5.1", "tools/list ends, and each tool has its own name and an inputSchema"),
    (ToolCall, "tool-call", "5.1", "The result of a read-only tool has content"),
    (Resources, "resources", "5.5", "Resources are listed and read in MCP's shapes"),
    (UnknownResource, "unknown-resource", "7.1", "An unknown resource gets error -32003"),
    (Prompts, "prompts", "5", "Prompts are listed in MCP's shape"),
    (Reassembly, "reassembly", "4.1", "A frame is taken however it is cut into writes"),
    (BackToBack, "back-to-back", "4.1, 8", "A request that closely follows another is answered too"),
    (MaxSize, "max-size", "4.2", "A request of maxMessageSize bytes is taken"),
    (InvalidJson, "invalid-json", "7", "What is not JSON gets error -32001 or -32700"),
    (InvalidRequest, "invalid-request", "7.2", "JSON that is no request gets error -32600"),
    (Id, "id", "8", "Each reply carries its request's id"),
    (Reconnect, "reconnect", "6", "After a disconnection, the device serves again"),
];

impl Rule {
    /// Those with a trial of their own on a link, in order. The first finds a method that the
    /// others can use, and the last needs ids that would be taken for repeats later on.
    pub(super) const TRIED: [Self; 13] = [
        UnknownMethod,
        Notifications,
        Tools,
        ToolCall,
        Resources,
        UnknownResource,
        Prompts,
        Reassembly,
        BackToBack,
        MaxSize,
        InvalidJson,
        InvalidRequest,
        Id,
    ];

    /// Those that every message of the device's is held to.
    pub(super) const WATCHED: [Self; 3] = [Framing, JsonRpc, OneReply];
}
