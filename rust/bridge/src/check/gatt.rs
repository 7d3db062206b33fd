//! The layout of the GATT service.

use agentgatt_core::gatt;
use btleplug::api::{CharPropFlags as Can, Characteristic, Service, bleuuid::uuid_from_u16};

const CCCD: u16 = 0x2902;
const CHARACTERISTICS: [(u128, &str); 3] = [
    (gatt::META, "Meta"),
    (gatt::REQUEST, "Request"),
    (gatt::RESPONSE, "Response"),
];

fn find(services: &[Service], (uuid, name): (u128, &str)) -> Result<Characteristic, String> {
    let service = services
        .iter()
        .find(|one| one.uuid.as_u128() == gatt::SERVICE);
    let all = &service.ok_or("it lacks the service")?.characteristics;
    let found = all.iter().find(|one| one.uuid.as_u128() == uuid);
    found
        .cloned()
        .ok_or(format!("it lacks the characteristic {name}"))
}

/// Whether all three characteristics were discovered.
pub fn is_whole(services: &[Service]) -> bool {
    CHARACTERISTICS
        .iter()
        .all(|one| find(services, *one).is_ok())
}

pub fn layout(services: &[Service]) -> Result<(), String> {
    let [meta, request, response] = CHARACTERISTICS.map(|one| find(services, one));
    let (meta, request, response) = (meta?, request?, response?);
    let needs = [
        (&meta, Can::READ, "Meta lacks Read"),
        (&meta, Can::NOTIFY, "Meta lacks Notify"),
        (&request, Can::WRITE, "Request lacks Write"),
        (
            &request,
            Can::WRITE_WITHOUT_RESPONSE,
            "Request lacks Write Without Response",
        ),
        (&response, Can::READ, "Response lacks Read"),
        (
            &response,
            Can::NOTIFY | Can::INDICATE,
            "Response lacks Notify",
        ),
    ];
    let lacks = needs
        .iter()
        .filter(|(one, any, _)| !one.properties.intersects(*any));
    let mut lacks = Vec::from_iter(lacks.map(|(.., lack)| *lack));
    if !response
        .descriptors
        .iter()
        .any(|one| one.uuid == uuid_from_u16(CCCD))
    {
        lacks.push("Response lacks a CCCD");
    }
    lacks.is_empty().ok_or(lacks.join("; "))
}
