use std::sync::Arc;

use parking_lot::Mutex;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    sync::watch,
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
    /// The fault that lasts until the database recovers.
    outage: watch::Sender<Option<Fault>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Cut {
    pub moment: Moment,
    pub fault: Fault,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    Close,
    /// Closes the database's side, and leaves Lenswork waiting.
    Vanish,
    /// Closes all connections, and each new one.
    Die,
    /// Neither side hears anything, not even that the other has closed. What was sent arrives after the recovery.
    Freeze,
    /// The same for all connections, and each new one.
    FreezeAll,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Moment {
    /// The database never gets the commit.
    BeforeCommit,
    /// The database commits, and its answer is lost.
    AfterCommit,
    /// After Lenswork has sent this many messages.
    Message(u32),
    /// After this many bytes, either way.
    Byte(u32),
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

    pub fn recover(&self) {
        self.state.lock().outage.send_replace(None);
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
    let (mut up, mut down, mut outage) = (vec![0; 1 << 16], vec![0; 1 << 16], state.lock().outage.subscribe());
    loop {
        let (is_up, message) = tokio::select! {
            _ = outage.wait_for(|it| *it == Some(Fault::Die)) => return Ok(()),
            size = database.read(&mut down) => (false, &down[..size?]),
            size = caller.read(&mut up) => (true, &up[..size?]),
        };
        let _ = outage.wait_for(|it| *it != Some(Fault::FreezeAll)).await;
        if message.is_empty() {
            return Ok(());
        }
        if let Some(Cut { moment, fault }) = due(&state, message, is_up) {
            if moment == Moment::AfterCommit {
                database.write_all(message).await?;
                database.peek(&mut [0]).await?;
            }
            state.lock().outage.send_replace(Some(fault));
            state.lock().cut = None;
            if !matches!(fault, Fault::Freeze | Fault::FreezeAll) {
                drop(database);
                while fault == Fault::Vanish && caller.read(&mut up).await? > 0 {}
                return Ok(());
            }
            let _ = outage.wait_for(Option::is_none).await;
            if moment == Moment::AfterCommit {
                continue;
            }
        }
        if is_up { &mut database } else { &mut caller }.write_all(message).await?;
    }
}

fn due(state: &Mutex<State>, message: &[u8], is_up: bool) -> Option<Cut> {
    let text = message.strip_suffix(b"\0").unwrap_or(message);
    let is_commit = text.last_chunk::<6>().is_some_and(|end| end.eq_ignore_ascii_case(b"commit"));
    let mut state = state.lock();
    let cut = state.cut.as_mut()?;
    let (left, used) = match &mut cut.moment {
        Moment::Message(left) => (left, is_up.into()),
        Moment::Byte(left) => (left, message.len() as u32),
        _ => return (is_up && is_commit).then_some(*cut),
    };
    let is_due = used > *left;
    *left = left.saturating_sub(used);
    is_due.then_some(*cut)
}
