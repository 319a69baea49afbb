//! `moot mcp`: workflows as tools for coding assistants, over the Model Context Protocol on stdin and stdout.

mod call;
mod form;
mod handler;
mod process;
mod server;
mod task;
mod tool;

pub use server::Server;
pub use tool::Tool;

/// Serves until the client closes stdin. The handshake is handled like any request, since newer clients skip it.
pub async fn serve(server: Server) {
    let _ = rmcp::service::serve_directly(server, rmcp::transport::stdio(), None).waiting().await;
}
