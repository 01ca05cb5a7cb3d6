//! Stands between a server and its database or store, so that a test can take that away.

use socket2::{SockAddr, Socket, Type};
use std::net::{Shutdown, SocketAddr, TcpListener};
use std::sync::{Arc, Mutex};
use std::thread::spawn;

pub struct Relay {
    pub address: SocketAddr,
    /// `None` while it is cut.
    connections: Arc<Mutex<Option<Vec<Socket>>>>,
}

impl Relay {
    pub fn to(target: SockAddr) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let connections = Arc::new(Mutex::new(Some(Vec::new())));
        let relay = Self { address: listener.local_addr().unwrap(), connections: connections.clone() };
        spawn(move || {
            for near in listener.incoming().flatten().map(Socket::from) {
                let Some(open) = &mut *connections.lock().unwrap() else { continue };
                let far = Socket::new(target.domain(), Type::STREAM, None).unwrap();
                far.connect(&target).unwrap();
                for pair in [[&near, &far], [&far, &near]] {
                    let [mut from, mut to] = pair.map(|socket| socket.try_clone().unwrap());
                    spawn(move || (std::io::copy(&mut from, &mut to), to.shutdown(Shutdown::Both)));
                }
                open.push(near);
            }
        });
        relay
    }

    pub fn cut(&self) {
        let open = self.connections.lock().unwrap().take();
        open.into_iter().flatten().for_each(|socket| drop(socket.shutdown(Shutdown::Both)));
    }

    pub fn reconnect(&self) {
        self.connections.lock().unwrap().get_or_insert_default();
    }
}
