use std::sync::Arc;

use parking_lot::Mutex;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
};

use super::eventually;

/// Stands between Lenswork and a database, and loses a connection at a chosen moment.
pub struct Relay {
    pub port: u16,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    cut: Option<Cut>,
    connections: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct Cut {
    pub moment: Moment,
    /// Leaves Lenswork waiting, and does not close its side.
    pub hangs: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Moment {
    /// The database never gets the commit.
    BeforeCommit,
    /// The database commits, and its answer is lost.
    AfterCommit,
    /// After Lenswork has sent this many messages.
    Message(u32),
}

impl Relay {
    pub async fn start(to: u16) -> Self {
        let (listener, state) = (TcpListener::bind("127.0.0.1:0").await.unwrap(), Arc::<Mutex<State>>::default());
        let relay = Self { port: listener.local_addr().unwrap().port(), state: state.clone() };
        tokio::spawn(async move {
            while let Ok((caller, _)) = listener.accept().await {
                state.lock().connections += 1;
                tokio::spawn(pass_on(caller, to, state.clone()));
            }
        });
        relay
    }

    /// It happens once.
    pub fn plan(&self, cut: Option<Cut>) {
        self.state.lock().cut = cut;
    }

    pub fn has_cut(&self) -> bool {
        self.state.lock().cut.is_none()
    }

    pub async fn until_cut(&self) {
        eventually("the connection is cut", async || self.has_cut()).await;
    }

    pub fn connections(&self) -> usize {
        self.state.lock().connections
    }
}

async fn pass_on(mut caller: TcpStream, to: u16, state: Arc<Mutex<State>>) -> std::io::Result<()> {
    let mut database = TcpStream::connect(("127.0.0.1", to)).await?;
    caller.set_nodelay(true).and(database.set_nodelay(true))?;
    let (mut up, mut down) = (vec![0; 1 << 16], vec![0; 1 << 16]);
    let (cut, last) = loop {
        tokio::select! {
            size = database.read(&mut down) => match size? {
                0 => return Ok(()),
                size => caller.write_all(&down[..size]).await?,
            },
            size = caller.read(&mut up) => match &up[..size?] {
                [] => return Ok(()),
                message => match due(&state, message) {
                    Some(cut) => break (cut, message),
                    None => database.write_all(message).await?,
                },
            },
        }
    };
    if cut.moment == Moment::AfterCommit {
        database.write_all(last).await?;
        database.read_u8().await?;
    }
    drop(database);
    state.lock().cut = None;
    while cut.hangs && caller.read(&mut up).await? > 0 {}
    Ok(())
}

fn due(state: &Mutex<State>, message: &[u8]) -> Option<Cut> {
    let text = message.strip_suffix(b"\0").unwrap_or(message);
    let is_commit = text.last_chunk::<6>().is_some_and(|end| end.eq_ignore_ascii_case(b"commit"));
    let mut state = state.lock();
    let cut = state.cut.as_mut()?;
    match &mut cut.moment {
        Moment::Message(0) => Some(*cut),
        Moment::Message(left) => {
            *left -= 1;
            None
        }
        _ => is_commit.then_some(*cut),
    }
}
