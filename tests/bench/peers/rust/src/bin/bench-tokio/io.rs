use crate::start_runtime;
use peers::*;
use std::io::IoSlice;
use std::net::SocketAddr;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{self, TcpListener, TcpStream, UdpSocket, UnixStream};
use tokio::signal::unix::{self, SignalKind};

const CHUNK: usize = 65536;

async fn echo_back(mut connection: TcpStream) -> std::io::Result<()> {
    let mut buffer = [0; 4096];
    connection.set_nodelay(true)?;
    loop {
        match connection.read(&mut buffer).await? {
            0 => return Ok(()),
            size => connection.write_all(&buffer[..size]).await?,
        }
    }
}

async fn start_echo_server() -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(async move {
        while let Ok((connection, _)) = listener.accept().await {
            tokio::spawn(echo_back(connection));
        }
    });
    address
}

/// One thread is served best by the current-thread runtime.
pub extern "C" fn echo() {
    let runtime = match threads() {
        1 => tokio::runtime::Builder::new_current_thread().enable_io().build().unwrap(),
        _ => start_runtime(),
    };
    let address = runtime.block_on(start_echo_server());
    std::thread::spawn(move || runtime.block_on(std::future::pending::<()>()));
    echo_client(address.port().into());
}

pub async fn connect() {
    let address = start_echo_server().await;
    for _ in repetitions(1) {
        let mut connection = TcpStream::connect(address).await.unwrap();
        connection.set_nodelay(true).unwrap();
        connection.write_u8(b'x').await.unwrap();
        assert_eq!(connection.read_u8().await.unwrap(), b'x');
    }
}

pub async fn udp() {
    let server = UdpSocket::bind("127.0.0.1:0").await.unwrap();
    let client = UdpSocket::bind("127.0.0.1:0").await.unwrap();
    let to = server.local_addr().unwrap();
    tokio::spawn(async move {
        let mut number = [0; 8];
        while let Ok((_, from)) = server.recv_from(&mut number).await {
            server.send_to(&number, from).await.unwrap();
        }
    });
    for (number, _) in (0u64..).zip(repetitions(1)) {
        let mut reply = [0; 8];
        client.send_to(&number.to_ne_bytes(), to).await.unwrap();
        client.recv(&mut reply).await.unwrap();
        assert_eq!(reply, number.to_ne_bytes());
    }
}

pub async fn bulk() {
    let (mut reader, mut writer) = UnixStream::pair().unwrap();
    tokio::spawn(async move {
        let chunk = vec![b'x'; CHUNK];
        let parts = [IoSlice::new(&chunk[..CHUNK / 2]), IoSlice::new(&chunk[CHUNK / 2..])];
        while writer.write_vectored(&parts).await.is_ok() {}
    });
    let mut chunk = vec![0; CHUNK];
    for _ in repetitions(1) {
        chunk[CHUNK - 1] = 0;
        reader.read_exact(&mut chunk).await.unwrap();
        assert_eq!(chunk[CHUNK - 1], b'x');
    }
}

pub async fn resolve() {
    for _ in repetitions(1) {
        assert!(net::lookup_host("localhost:80").await.unwrap().count() > 0);
    }
}

pub async fn signal() {
    let mut listener = unix::signal(SignalKind::user_defined1()).unwrap();
    for _ in repetitions(1) {
        unsafe { libc::raise(libc::SIGUSR1) };
        listener.recv().await.unwrap();
    }
}

pub async fn process() {
    for _ in repetitions(1) {
        assert!(tokio::process::Command::new("/bin/true").status().await.unwrap().success());
    }
}
