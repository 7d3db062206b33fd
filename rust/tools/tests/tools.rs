//! Tools in Rust and one of the demo's in C, as one simulated device.

use std::ffi::CStr;

use agentgatt_sim::Firmware;
use agentgatt_tools::heapless::{String, Vec};
use agentgatt_tools::{Call, Definition, Ranged, choice, object, rate, tool};
use serde_json::{Value, json};

choice! {
    enum Speed { Slow = "slow", Fast = "fast" }
}

object! {
    struct Point {
        /// Along "X"
        x: f32,
    }
}

object! {
    struct Plan {
        /// Power,
        /// in percent
        power: Ranged<-5, 100>,
        /// A label
        r#type: Option<String<8>>,
        /// How fast
        speed: Option<Speed>,
        /// Where
        path: Option<Vec<Point, 2>>,
        /// How often
        count: Option<u32>,
    }
}

fn mirror(call: &Call, plan: Plan) -> Result<Plan, &'static CStr> {
    call.progress(1, 1);
    if plan.power.get() == 13 || call.is_cancelled() {
        return Err(c"Unlucky");
    }
    Ok(plan)
}

fn broken(_: &Call) -> Result<Point, &'static CStr> {
    Ok(Point { x: f32::NAN })
}

object! {
    struct Page {
        /// Its text
        text: String<400>,
    }
}

fn long(_: &Call) -> Result<Page, &'static CStr> {
    let text = ['x'; 400].into_iter().collect();
    Ok(Page { text })
}

tool!(MIRROR = mirror(Plan) -> Plan, "plan.mirror", "Gives a plan back", Acts, idempotent: true,
    scope: c"plan.write".as_ptr(), rate: rate!(500, 10));
tool!(BROKEN = broken() -> Point, "broken", "Gives a NaN", Reads);
tool!(LONG = long() -> Page, "long", "Gives too much", Reads);

unsafe extern "C" {
    safe static agentgatt_def_demo_echo: Definition;
}

static TABLE: [&Definition; 4] = [&MIRROR, &BROKEN, &LONG, &agentgatt_def_demo_echo];
// SAFETY: these are definitions.
static DEVICE: Firmware = unsafe { Firmware::new(c"mixed", &TABLE) };

async fn call(tool: &str, arguments: Value) -> Value {
    DEVICE.client().call(tool, arguments).await.unwrap()
}

async fn failure(tool: &str, arguments: Value) -> std::string::String {
    let result = call(tool, arguments).await;
    assert_eq!(result["isError"], true, "{result}");
    result["content"][0]["text"].as_str().unwrap().to_owned()
}

#[tokio::test]
async fn one_catalogue_holds_both_languages_and_the_schema_follows_the_type() {
    let list = DEVICE.client().request("tools/list", json!({})).await;
    let tools = list.unwrap()["tools"].as_array().unwrap().clone();
    let tool = |name: &str| tools.iter().find(|tool| tool["name"] == name).unwrap();
    let point = json!({"type": "object", "required": ["x"], "additionalProperties": false,
        "properties": {"x": {"type": "number", "description": "Along \"X\""}}});
    let plan = json!({"type": "object", "required": ["power"], "additionalProperties": false,
    "properties": {
        "power":
            {"type": "integer", "minimum": -5, "maximum": 100, "description": "Power, in percent"},
        "type": {"type": "string", "maxLength": 8, "description": "A label"},
        "speed": {"type": "string", "enum": ["slow", "fast"], "description": "How fast"},
        "path": {"type": "array", "items": point, "maxItems": 2, "description": "Where"},
        "count": {"type": "integer", "minimum": 0, "maximum": u32::MAX, "description": "How often"},
    }});
    assert_eq!(tool("plan.mirror")["inputSchema"], plan);
    assert_eq!(tool("plan.mirror")["outputSchema"], plan);
    assert_eq!(tool("plan.mirror")["annotations"]["idempotentHint"], true);
    let meta = &tool("plan.mirror")["_meta"];
    assert_eq!(meta["agentgatt/scope"], "plan.write");
    assert_eq!(meta["agentgatt/rate"], json!({"calls": 500, "ms": 10}));
    assert_eq!(tool("sys.echo")["name"], "sys.echo");
    let echo = call("sys.echo", json!({"text": "from C"})).await;
    assert_eq!(echo["content"][0]["text"], "from C");
}

#[tokio::test]
async fn typed_values_go_in_and_come_out_unchanged() {
    let full = json!({"power": -5, "type": "\"é\n\\\u{1}", "speed": "fast",
        "path": [{"x": 0.5}, {"x": -2.25}], "count": u32::MAX});
    for plan in [full, json!({"power": 100})] {
        let result = call("plan.mirror", plan.clone()).await;
        assert_eq!(result["structuredContent"], plan, "{result}");
    }
}

#[tokio::test]
async fn an_integer_may_be_written_as_models_write_it() {
    for power in [json!(50.0), json!("50")] {
        let result = call("plan.mirror", json!({"power": power, "speed": null})).await;
        assert_eq!(result["structuredContent"], json!({"power": 50}));
    }
}

#[tokio::test]
async fn a_bad_argument_is_named_and_never_reaches_the_handler() {
    for (name, value) in [
        ("power", json!(101)),
        ("power", json!(1.5)),
        ("power", json!(null)),
        ("type", json!("nine long")),
        ("type", json!(5)),
        ("speed", json!("warp")),
        ("count", json!(-1)),
        ("count", json!(1u64 << 32)),
        ("path", json!([{"x": 1}, {"x": 2}, {"x": 3}])),
        ("path", json!([{"x": 1, "y": 2}])),
        ("path", json!([{"x": 1e300}])),
    ] {
        let mut plan = json!({"power": 13});
        plan[name] = value;
        let why = failure("plan.mirror", plan).await;
        assert!(why.starts_with(&format!("Argument '{name}' must")), "{why}");
    }
    for tool in ["plan.mirror", "broken"] {
        let why = failure(tool, json!({"power": 13, "pwoer": 1})).await;
        assert_eq!(why, "An argument is unknown or repeated");
    }
}

#[tokio::test]
async fn a_dry_run_does_not_reach_a_handler_that_checks_its_own_arguments() {
    let unlucky = json!({"name": "plan.mirror", "arguments": {"power": 13}});
    let result = DEVICE.client().request("agentgatt/dryRun", unlucky).await;
    assert_eq!(
        result.unwrap()["content"][0]["text"],
        "It would run. Only its handler can check these arguments"
    );
}

#[tokio::test]
async fn a_failure_and_a_result_that_cannot_be_sent_are_errors() {
    assert_eq!(
        failure("plan.mirror", json!({"power": 13})).await,
        "Unlucky"
    );
    assert!(failure("broken", json!({})).await.contains("NaN"));
    assert!(failure("long", json!({})).await.contains("too large"));
}
