//! An HTTP server on loopback, with a thread for each request so that a handler may sleep.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use serde_json::Value;

pub struct Server {
    url: String,
    requests: Arc<Mutex<Vec<Request>>>,
    is_closed: Arc<AtomicBool>,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// The path and the query.
    pub path: String,
    /// By lower-case name.
    pub headers: BTreeMap<String, String>,
    pub body: String,
}

#[derive(Clone, Debug)]
pub struct Response {
    status: u16,
    headers: Vec<(String, String)>,
    pub body: Vec<u8>,
    delivery: Delivery,
}

#[derive(Clone, Copy, Debug)]
enum Delivery {
    Whole,
    /// Sends this many bytes of the body, or with `None` not even the headers. Then waits this long, and closes.
    Broken(Option<usize>, Duration),
    /// The body, and then filler for as long as the client reads.
    Endless,
}

impl Server {
    pub fn start(handler: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let server = Self { url, requests: Arc::default(), is_closed: Arc::default() };
        let handler = Arc::new(handler);
        let requests = server.requests.clone();
        let is_closed = server.is_closed.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten().take_while(|_| !is_closed.load(Ordering::SeqCst)) {
                let handler = handler.clone();
                let requests = requests.clone();
                thread::spawn(move || -> io::Result<()> {
                    let request = Request::read(&stream)?;
                    requests.lock().unwrap().push(request.clone());
                    handler(&request).write(&stream)
                });
            }
        });
        server
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// Frees the port and the handler, which otherwise last as long as the process.
    pub fn close(&self) {
        self.is_closed.store(true, Ordering::SeqCst);
        let _ = TcpStream::connect(self.url.trim_start_matches("http://"));
    }

    /// The requests so far, in order of arrival.
    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

impl Request {
    fn read(stream: &TcpStream) -> io::Result<Self> {
        let mut reader = BufReader::new(stream);
        let mut lines = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
        let start = lines.next().ok_or(io::ErrorKind::UnexpectedEof)?;
        let mut words = start.split(' ').map(String::from);
        let (method, path) = words.next().zip(words.next()).ok_or(io::ErrorKind::InvalidData)?;
        let headers: BTreeMap<_, _> = lines
            .filter_map(|line| line.split_once(':').map(|(name, value)| (name.to_lowercase(), value.trim().to_owned())))
            .collect();
        let length = headers.get("content-length").map_or(0, |length| length.parse().unwrap());
        let mut body = String::new();
        if (reader.take(length).read_to_string(&mut body)? as u64) < length {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        Ok(Self { method, path, headers, body })
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(String::as_str)
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }
}

impl Response {
    pub fn new(status: u16, content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self { status, headers: Vec::new(), body: body.into(), delivery: Delivery::Whole }
            .header("Content-Type", content_type)
    }

    pub fn json(status: u16, body: Value) -> Self {
        Self::new(status, "application/json", body.to_string())
    }

    /// Server-sent events, one for each piece of data.
    pub fn events(data: impl IntoIterator<Item = impl ToString>) -> Self {
        let events: Vec<_> = data.into_iter().map(|data| format!("data: {}\n\n", data.to_string())).collect();
        Self::new(200, "text/event-stream", events.concat())
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Closes the connection after this many bytes of the body.
    pub fn cut_after(self, bytes: usize) -> Self {
        self.stall_after(Some(bytes), Duration::ZERO)
    }

    /// Stalls after this many bytes of the body, or before the headers, until the time is up or the client leaves.
    pub fn stall_after(self, bytes: Option<usize>, time: Duration) -> Self {
        Self { delivery: Delivery::Broken(bytes, time), ..self }
    }

    pub fn endless(self) -> Self {
        Self { delivery: Delivery::Endless, ..self }
    }

    fn write(&self, mut stream: &TcpStream) -> io::Result<()> {
        let mut head = format!("HTTP/1.1 {} -\r\nConnection: close\r\n", self.status);
        for (name, value) in &self.headers {
            head += &format!("{name}: {value}\r\n");
        }
        let sized = format!("{head}Content-Length: {}\r\n\r\n", self.body.len());
        match self.delivery {
            Delivery::Whole => stream.write_all(&[sized.as_bytes(), &self.body].concat()),
            Delivery::Broken(bytes, silence) => {
                if let Some(bytes) = bytes {
                    stream.write_all(&[sized.as_bytes(), &self.body[..bytes]].concat())?;
                }
                // A timeout of zero is an error, and returning that error closes the connection at once.
                stream.set_read_timeout(Some(silence))?;
                stream.read(&mut [0]).map(drop)
            }
            Delivery::Endless => {
                stream.write_all(&[head.as_bytes(), b"\r\n", &self.body].concat())?;
                let filler = vec![b'a'; 1 << 20];
                loop {
                    stream.write_all(&filler)?;
                }
            }
        }
    }
}
