//! Tells which user a loopback connection comes from. Every user of a computer can reach its
//! loopback ports.

use std::{io, net::SocketAddr};

/// The user whose program listens on `address`.
pub fn listener(address: SocketAddr) -> Option<u32> {
    user(address, SocketAddr::new(address.ip(), 0))
}

/// The user whose program holds the socket at `client`, if the system tells.
pub fn user(client: SocketAddr, server: SocketAddr) -> Option<u32> {
    let failed = |error: &io::Error| tracing::debug!("cannot find the user at {client}: {error}");
    ask_kernel(client, server).inspect_err(failed).ok()?
}

#[cfg(not(target_os = "linux"))]
fn ask_kernel(_: SocketAddr, _: SocketAddr) -> io::Result<Option<u32>> {
    Err(io::ErrorKind::Unsupported.into())
}

/// One exact lookup, which the kernel answers at once. `/proc/net/tcp` costs a line for each socket.
#[cfg(target_os = "linux")]
fn ask_kernel(client: SocketAddr, server: SocketAddr) -> io::Result<Option<u32>> {
    use netlink_packet_core::{NLM_F_REQUEST, NetlinkMessage, NetlinkPayload};
    use netlink_packet_sock_diag::{
        AF_INET, AF_INET6, IPPROTO_TCP, SockDiagMessage,
        inet::{ExtensionFlags, InetRequest, SocketId, StateFlags},
    };
    const NETLINK_SOCK_DIAG: i32 = 4;
    const ANY_COOKIE: [u8; 8] = [0xff; 8];

    let mut request = NetlinkMessage::from(SockDiagMessage::InetRequest(InetRequest {
        family: if client.is_ipv4() { AF_INET } else { AF_INET6 },
        protocol: IPPROTO_TCP,
        extensions: ExtensionFlags::empty(),
        states: StateFlags::all(),
        socket_id: SocketId {
            source_address: client.ip(),
            source_port: client.port(),
            destination_address: server.ip(),
            destination_port: server.port(),
            interface_id: 0,
            cookie: ANY_COOKIE,
        },
    }));
    request.header.flags = NLM_F_REQUEST;
    request.finalize();
    let mut bytes = vec![0; request.buffer_len()];
    request.serialize(&mut bytes);
    let kernel = netlink_sys::Socket::new(NETLINK_SOCK_DIAG)?;
    kernel.connect(&netlink_sys::SocketAddr::new(0, 0))?;
    kernel.send(&bytes, 0)?;
    let reply = NetlinkMessage::deserialize(&kernel.recv_from_full()?.0);
    match reply.map_err(io::Error::other)?.payload {
        // A socket that has been closed has no inode, and is reported as root's. For one that is
        // gone, the kernel gives whatever listens on its port.
        NetlinkPayload::InnerMessage(SockDiagMessage::InetResponse(found)) => {
            let found = found.header;
            let is_it = found.inode != 0 && found.socket_id.destination_port == server.port();
            Ok(is_it.then_some(found.uid))
        }
        NetlinkPayload::Error(error) => Err(error.to_io()),
        _ => Err(io::ErrorKind::InvalidData.into()),
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::net::{TcpListener, TcpStream};

    use super::*;

    #[test]
    fn a_connection_has_a_user_only_while_a_program_holds_it() {
        let socket = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = socket.local_addr().unwrap();
        let stream = TcpStream::connect(server).unwrap();
        let (_accepted, client) = socket.accept().unwrap();
        assert_eq!(user(client, server), Some(listener(server).unwrap()));
        drop(stream);
        assert_eq!(user(client, server), None);
    }
}
