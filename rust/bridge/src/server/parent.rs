//! Standard input and output, as the client that started this process has set them up.

use std::io;

use tokio::io::{AsyncRead, AsyncWrite};

type Input = Box<dyn AsyncRead + Send + Unpin>;
type Output = Box<dyn AsyncWrite + Send + Unpin>;

/// Node gives a child sockets, where others give pipes. rmcp would pass each message on those
/// through another thread, which triples the cost of a call.
pub fn streams() -> (Input, Output) {
    sockets().unwrap_or_else(|_| {
        let (input, output) = rmcp::transport::io::stdio_pipes();
        (Box::new(input), Box::new(output))
    })
}

#[cfg(unix)]
fn sockets() -> io::Result<(Input, Output)> {
    use std::os::{fd::AsFd, unix::net::UnixStream};

    let input = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let output = UnixStream::from(io::stdout().as_fd().try_clone_to_owned()?);
    // Only a Unix socket has such an address.
    input.local_addr().and(output.local_addr())?;
    let adopt = |socket: UnixStream| {
        socket.set_nonblocking(true)?;
        tokio::net::UnixStream::from_std(socket).map(Box::new)
    };
    Ok((adopt(input)?, adopt(output)?))
}

#[cfg(not(unix))]
fn sockets() -> io::Result<(Input, Output)> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Tells a client that has died from one that only has no more to ask, without writing to it.
#[cfg(unix)]
pub async fn stdout_closed() -> io::Result<()> {
    use std::os::fd::AsFd;

    use tokio::{io::Interest, net::unix::pipe::Sender};

    // Only its readiness is used, so it may be a socket, and its flags stay as they are.
    let stdout = Sender::from_owned_fd_unchecked(io::stdout().as_fd().try_clone_to_owned()?)?;
    while !stdout.ready(Interest::WRITABLE).await?.is_write_closed() {
        // Forgets that it is writable, to wait for the next change.
        let _ = stdout.try_io(|| Err::<(), _>(io::ErrorKind::WouldBlock.into()));
    }
    Ok(())
}

#[cfg(not(unix))]
pub async fn stdout_closed() -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
