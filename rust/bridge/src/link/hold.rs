//! Keeps a device to one process, since the system would mix two processes' bytes on one
//! connection.

use std::{
    env,
    fs::{self, File, TryLockError},
    io::{self, Read, Write},
    path::{Path, PathBuf},
    process,
    time::Duration,
};

use tempfile::NamedTempFile;
use tokio::time::{Instant, sleep};

use super::Unreachable;
use crate::text::clean;

const PATIENCE: Duration = Duration::from_secs(3);
const RETRY: Duration = Duration::from_millis(100);
const MAX_NOTE: u64 = 4096;

/// The right to use one device. The system takes it back if the process dies.
#[derive(Debug)]
pub struct Hold {
    _lock: File,
    /// Names the holder. It is a file of its own because Windows lets nobody read a locked one.
    note: PathBuf,
}

impl Hold {
    /// Waits briefly for the device called `id`, then names whoever has it.
    pub async fn take(id: &str) -> Result<Self, Unreachable> {
        // MCP clients start servers with few environment variables, and `sudo` with another home:
        // all of them must find the same lock.
        let folder = match cfg!(unix) {
            true => PathBuf::from("/tmp"),
            false => env::temp_dir(),
        };
        Self::take_in(&folder, id).await
    }

    async fn take_in(folder: &Path, id: &str) -> Result<Self, Unreachable> {
        let id = id.replace(|c: char| !c.is_ascii_alphanumeric(), "");
        let path = folder.join(format!("agentgatt-{id}.lock"));
        let note = path.with_extension("holder");
        let failed = |error| Unreachable::new(format!("cannot lock {}: {error}", path.display()));
        // Others can write to the folder, so a file found there is never opened for writing.
        let lock = match readable_file(folder)
            .map_err(failed)?
            .persist_noclobber(&path)
        {
            Ok(file) => file,
            Err(_) => File::open(&path).map_err(failed)?,
        };
        let deadline = Instant::now() + PATIENCE;
        loop {
            match lock.try_lock() {
                Ok(()) => break,
                Err(TryLockError::Error(error)) => return Err(failed(error)),
                Err(TryLockError::WouldBlock) if Instant::now() < deadline => sleep(RETRY).await,
                Err(TryLockError::WouldBlock) => {
                    let holder = File::open(&note)
                        .and_then(|note| io::read_to_string(note.take(MAX_NOTE)))
                        .unwrap_or("another process".into());
                    let cause = format!("it is held by {}", clean(&holder, 80));
                    return Err(Unreachable::new(cause).next(
                        "stop that process, or share the device with `agentgatt serve --http`",
                    ));
                }
            }
        }
        if let Err(error) = sign(folder, &note) {
            tracing::debug!("cannot write {}: {error}", note.display());
        }
        Ok(Self { _lock: lock, note })
    }
}

fn readable_file(folder: &Path) -> io::Result<NamedTempFile> {
    let file = NamedTempFile::new_in(folder)?;
    #[cfg(unix)]
    file.as_file()
        .set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o644))?;
    Ok(file)
}

fn sign(folder: &Path, note: &Path) -> io::Result<()> {
    let mut file = readable_file(folder)?;
    write!(file, "agentgatt process {}", process::id())?;
    file.persist(note)?;
    Ok(())
}

impl Drop for Hold {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.note);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_second_taker_waits_and_then_names_the_holder() {
        let folder = tempfile::tempdir().unwrap();
        let take = |id| Hold::take_in(folder.path(), id);
        let first = take("C0:01").await.unwrap();
        let refusal = take("C0:01").await.unwrap_err();
        assert!(refusal.cause.contains(&process::id().to_string()));
        take("C0:02").await.unwrap();

        let release = async {
            sleep(PATIENCE / 2).await;
            drop(first);
        };
        tokio::join!(take("C0:01"), release).0.unwrap();
    }
}
