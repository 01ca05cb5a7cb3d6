//! Stands between a server and its database or store, so that a test can watch that, hold it up or take it away.

use socket2::{SockAddr, Socket, Type};
use std::io::{Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener};
use std::sync::{Arc, Mutex};
use std::thread::spawn;

#[derive(Default)]
struct Traffic {
    /// The start of each piece that a client has sent.
    sent: String,
    /// What holds this text is not passed on yet.
    held: Option<&'static str>,
}

pub struct Relay {
    pub address: SocketAddr,
    /// `None` while it is cut.
    connections: Arc<Mutex<Option<Vec<Socket>>>>,
    traffic: Arc<Mutex<Traffic>>,
}

/// Dropping it lets the traffic go on.
pub struct Hold(Arc<Mutex<Traffic>>);

impl Drop for Hold {
    fn drop(&mut self) {
        self.0.lock().unwrap().held = None;
    }
}

fn pass_requests(mut from: Socket, mut to: Socket, traffic: &Mutex<Traffic>) {
    let mut chunk = vec![0; 1 << 16];
    while let Ok(length @ 1..) = from.read(&mut chunk) {
        let head = String::from_utf8_lossy(&chunk[..length.min(256)]);
        traffic.lock().unwrap().sent += &head;
        crate::server::until(|| !traffic.lock().unwrap().held.is_some_and(|text| head.contains(text)));
        if to.write_all(&chunk[..length]).is_err() {
            break;
        }
    }
    let _ = to.shutdown(Shutdown::Both);
}

impl Relay {
    pub fn to(target: SockAddr) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let connections = Arc::new(Mutex::new(Some(Vec::new())));
        let traffic = Arc::<Mutex<Traffic>>::default();
        let relay = Self {
            address: listener.local_addr().unwrap(),
            connections: connections.clone(),
            traffic: traffic.clone(),
        };
        spawn(move || {
            for near in listener.incoming().flatten().map(Socket::from) {
                let Some(open) = &mut *connections.lock().unwrap() else { continue };
                let far = Socket::new(target.domain(), Type::STREAM, None).unwrap();
                far.connect(&target).unwrap();
                let [mut answers, mut to_client] = [&far, &near].map(|socket| socket.try_clone().unwrap());
                spawn(move || {
                    (std::io::copy(&mut answers, &mut to_client), to_client.shutdown(Shutdown::Both))
                });
                let requests = near.try_clone().unwrap();
                let traffic = traffic.clone();
                spawn(move || pass_requests(requests, far, &traffic));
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

    /// Holds up each request that has this text near its start.
    pub fn hold(&self, text: &'static str) -> Hold {
        self.traffic.lock().unwrap().held = Some(text);
        Hold(self.traffic.clone())
    }

    pub fn has_seen(&self, text: &str) -> bool {
        self.traffic.lock().unwrap().sent.contains(text)
    }
}
