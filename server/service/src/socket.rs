//! The socket in the data folder, through which the command line reaches whoever holds that folder. Only the folder's
//! owner can open it, and so it needs no token.

use std::{
    fs::File,
    io,
    os::fd::AsRawFd,
    path::{Path, PathBuf},
};

use tokio::net::{UnixListener, UnixStream};

#[derive(Clone, Copy)]
pub enum Socket {
    Server,
    /// Of a command that holds the folder while it runs. No other may use it, since it ends when that command does.
    Guest,
}

impl Socket {
    /// A socket's path is at most about a hundred bytes, so a longer one goes through the open folder.
    fn path(self, data: &Path) -> io::Result<(PathBuf, File)> {
        let (folder, name) =
            (data.join(lenswork_jobs::SCRATCH_FOLDER), if let Self::Server = self { "server" } else { "guest" });
        let open = File::open(&folder)?;
        let folder =
            if folder.as_os_str().len() < 90 { folder } else { format!("/proc/self/fd/{}", open.as_raw_fd()).into() };
        Ok((folder.join(name), open))
    }

    pub(crate) fn listen(self, data: &Path) -> io::Result<UnixListener> {
        self.path(data).and_then(|(path, _open)| UnixListener::bind(path))
    }

    pub async fn connect(self, data: &Path) -> io::Result<UnixStream> {
        let (path, _open) = self.path(data)?;
        UnixStream::connect(path).await
    }
}
