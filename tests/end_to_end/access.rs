//! Tokens, roles and TLS.

use std::fs;

use prost::Message;
use prost_types::FileDescriptorSet;
use serde_json::json;
use tonic::Status;

use crate::support::*;

fn project() -> Project {
    Project::new(&[
        ("dsas/echo.yaml", ECHO),
        ("dsas/parts/echo.yaml", ECHO),
        ("dsas/broken.yaml", "steps: {a: {sql: select secret from}}"),
        ("rows.csv", "id,text\n1,a\n"),
    ])
}

fn create(project: &Project, arguments: &str) -> String {
    project.run(&format!("lenswork token create {arguments}")).unwrap().trim().to_owned()
}

/// The path of each RPC, with the names of its request's fields.
fn rpcs() -> Vec<(String, Vec<String>)> {
    let files = FileDescriptorSet::decode(api::DESCRIPTORS).unwrap().file;
    let fields = |kind: &str| {
        let mut messages = files.iter().flat_map(|file| &file.message_type);
        let message = messages.find(|message| kind.ends_with(&format!(".{}", message.name()))).unwrap();
        message.field.iter().map(|field| field.name().to_owned()).collect()
    };
    let methods = files.iter().flat_map(|file| &file.service).flat_map(|service| {
        let path = |name: &str| format!("/lenswork.v1.{}/{name}", service.name());
        service.method.iter().map(move |method| (path(method.name()), fields(method.input_type())))
    });
    methods.collect()
}

/// Calls any RPC over gRPC, and reads to the end.
async fn grpc(server: &Server, path: &str, token: &str, request: impl Message + 'static) -> Result<(), Status> {
    let mut request = tonic::Request::new(request);
    if !token.is_empty() {
        request.metadata_mut().insert("authorization", format!("Bearer {token}").parse().unwrap());
    }
    let mut client = tonic::client::Grpc::new(server.channel.clone());
    client.ready().await.unwrap();
    let replies = client.server_streaming(request, path.parse().unwrap(), tonic_prost::ProstCodec::<_, ()>::default());
    all(replies.await?.into_inner()).await.map(drop)
}

fn http(project: &Project, server: &Server, token: &str, how: &str, path: &str) -> Answer {
    let header = if token.is_empty() { String::new() } else { format!("-H 'Authorization: Bearer {token}'") };
    project.curl(&format!("-g {header} {how} '{}{path}'", server.address))
}

#[tokio::test]
async fn every_route_and_rpc_needs_a_token_and_a_role() {
    let project = project();
    let [reviewer, monitor] = ["checker --role reviewer", "prometheus --role monitor"].map(|it| create(&project, it));
    let server = Server::start(&project).await;
    let mut paths: Vec<String> = rpcs().into_iter().map(|(path, _)| path).collect();
    assert!(paths.len() >= 18);
    paths.extend(lenswork_service::http_paths().chain(["/not/made/yet"]).map(|path| path.replace(['{', '}', '*'], "")));
    for open in paths.extract_if(.., |path| ["/healthz", "/readyz"].contains(&path.as_str())) {
        assert_eq!(http(&project, &server, "", "", &open).status, 200);
    }
    for path in &paths {
        assert_eq!(http(&project, &server, &monitor, "-XGET", path).status, if path == "/metrics" { 200 } else { 403 });
        assert_refused(grpc(&server, path, "", ()).await, "UNAUTHENTICATED", "needs a token");
        for how in ["-XPOST", "-XGET"] {
            http(&project, &server, "", how, path).assert_refused(401, "UNAUTHENTICATED", "needs a token");
        }
        if !["CatalogService", "ReviewService", "/v1/reviews/"].iter().any(|open| path.contains(open)) {
            assert_refused(grpc(&server, path, &reviewer, ()).await, "PERMISSION_DENIED", "reviewer");
            http(&project, &server, &reviewer, "-XPOST", path).assert_refused(403, "PERMISSION_DENIED", "reviewer");
        }
    }
    for page in lenswork_console::paths().filter(|page| !page.starts_with("/assets/") && *page != "/sign-in") {
        let status = |token, how| http(&project, &server, token, how, &page.replace(['{', '}', '*'], "")).status;
        assert_eq!([status("", "-XGET"), status("", "-XPOST")], [303; 2], "{page} does not lead to the sign-in");
        let is_for_reviewers = page == "/" || ["/dsas", "/lenses", "/reviews"].iter().any(|it| page.starts_with(it));
        assert_eq!(status(&reviewer, "-XGET") == 403, !is_for_reviewers, "{page}");
    }
    let list = "/lenswork.v1.CatalogService/ListDsas";
    grpc(&server, list, &reviewer, ()).await.unwrap();
    assert_refused(grpc(&server, list, "guess", ()).await, "UNAUTHENTICATED", "does not know");
    let reflection = "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo";
    assert_refused(grpc(&server, reflection, "", ()).await, "UNAUTHENTICATED", "needs a token");
    assert_eq!(http(&project, &server, "", "-XPOST", "/grpc.health.v1.Health/Check").json()["status"], "SERVING");
    let through_health = "/grpc.health.v1.Health/../lenswork.v1.JobService/ListJobs";
    http(&project, &server, "", "--path-as-is -XPOST", through_health).assert_refused(404, "CALL_NOT_FOUND", "no POST");
}

#[tokio::test]
async fn a_caller_has_only_its_own_jobs_and_dsas() {
    let project = project();
    let [one, other, limited, admin] = ["one", "other", "limited --role admin --dsa 'parts/*'", "root --role admin"]
        .map(|arguments| create(&project, arguments));
    let server = Server::start(&project).await;
    let call = |token: &str, method: &str, request: serde_json::Value| {
        http(&project, &server, token, &format!("-d '{request}'"), &format!("/lenswork.v1.{method}"))
    };
    let start = |token, dsa| {
        call(token, "JobService/StartArr", json!({"options": {"dsa": dsa, "requestId": "same"}, "lines": ["1\ta"]}))
    };
    assert_eq!(start(&one, "echo").json()["jobId"], "1");
    assert_eq!(start(&other, "echo").json()["jobId"], "2");

    let by_id: Vec<_> = rpcs()
        .into_iter()
        .filter(|(path, fields)| path.contains("JobService") && fields.contains(&"job_id".to_owned()))
        .collect();
    assert!(by_id.len() >= 7);
    for stranger in [&other, &limited] {
        for (path, fields) in &by_id {
            assert_eq!(fields[0], "job_id");
            let outcome = grpc(&server, path, stranger, api::CancelJobRequest { job_id: 1 }).await;
            assert_refused(outcome, "JOB_NOT_FOUND", "no job 1");
        }
        http(&project, &server, stranger, "", "/v1/jobs/1/results/out.csv").assert_refused(404, "JOB_NOT_FOUND", "1");
    }
    let owners = |token| {
        let page = call(token, "JobService/ListJobs", json!({})).json();
        page["jobs"].as_array().into_iter().flatten().map(|job| job["owner"].clone()).collect::<Vec<_>>()
    };
    assert_eq!([owners(&one), owners(&limited), owners(&admin)], [vec!["one"], vec![], vec!["other", "one"]]);
    assert_eq!(http(&project, &server, &one, "", "/v1/jobs/1/results/out.tsv").text(), "id\ttext\n1\ta\n");

    let upload = call(&one, "JobService/CreateUpload", json!({"options": {"dsa": "echo"}})).json();
    call(&other, "JobService/AppendUpload", upload).assert_refused(404, "UPLOAD_NOT_FOUND", "no such upload");

    start(&limited, "parts/echo").json();
    start(&limited, "echo").assert_refused(403, "PERMISSION_DENIED", "may not use");
    let run = http(&project, &server, &limited, "-T rows.csv", "/v1/dsas/echo/run");
    run.assert_refused(403, "PERMISSION_DENIED", "may not use");
    call(&limited, "CatalogService/GetDsa", json!({"name": "echo"})).assert_refused(403, "PERMISSION_DENIED", "echo");
    assert_eq!(call(&limited, "CatalogService/ListDsas", json!({})).json()["dsas"].as_array().unwrap().len(), 1);
    assert!(!start(&limited, "parts/x").assert_refused(404, "DSA_NOT_FOUND", "").to_string().contains("broken"));

    for (token, sees_mistakes) in [(&one, false), (&admin, true)] {
        let info = call(token, "CatalogService/GetServerInfo", json!({}));
        assert_eq!(info.text().contains("broken.yaml"), sees_mistakes);
        let error = start(token, "broken").assert_refused(400, "DSA_INVALID", "lenswork check");
        assert_eq!(error.to_string().contains("broken.yaml"), sees_mistakes);
    }
    assert!(!server.log().contains(&one) && !fs::read_to_string(project.path("lenswork.yaml")).unwrap().contains(&one));
}

#[tokio::test]
async fn tokens_come_and_go_while_the_server_runs() {
    let project = project();
    let server = Server::start(&project).await;
    let status = |token: &str| http(&project, &server, token, "-XPOST", "/lenswork.v1.JobService/ListJobs").status;
    assert_eq!(status(""), 200);
    let first = create(&project, "first");
    eventually("a token is needed", async || status("") == 401).await;
    assert_eq!(status(&first), 200);

    let settings = fs::read_to_string(project.path("lenswork.yaml")).unwrap();
    project.write("lenswork.yaml", "tokens: [");
    eventually("the mistake is seen", async || server.log().contains("lenswork.yaml")).await;
    assert_eq!((status(""), status(&first)), (401, 200));
    project.write("lenswork.yaml", settings);
    project.run("lenswork token revoke first").unwrap();
    eventually("the token is worthless", async || status(&first) == 401).await;
    assert_eq!(status(""), 401);
}

#[tokio::test]
async fn a_token_expires_without_a_restart() {
    let project = project();
    assert_contains(&project.run("lenswork token create old --expires 2020-01-01").unwrap_err(), "has passed");
    let lasting = create(&project, "lasting --expires 2999-12-31");
    let server = Server::start(&project).await;
    let (brief, list) = (create(&project, "brief --expires 4s"), "/lenswork.v1.JobService/ListJobs");
    grpc(&server, list, &brief, ()).await.unwrap();
    eventually("it has expired", async || grpc(&server, list, &brief, ()).await.is_err()).await;
    assert_refused(grpc(&server, list, &brief, ()).await, "UNAUTHENTICATED", "the token `brief` expired at 2");
    grpc(&server, list, &lasting, ()).await.unwrap();
    let listed = project.run("lenswork token list").unwrap();
    assert!(listed.contains("2999-12-31T23:59:59Z\n") && listed.ends_with("Z (expired)\n"), "{listed}");
}

#[tokio::test]
async fn tls_serves_grpc_and_http() {
    let project = project();
    project.run(&repository().join("tests/certificate").display().to_string()).unwrap();
    let refusal = |address| project.run(&format!("timeout 60 lenswork serve --listen {address}")).unwrap_err();
    project.write("lenswork.yaml", "tls: proxy\n");
    assert_contains(&refusal("127.0.0.1:0"), "needs a token");
    project.write("lenswork.yaml", "tls: {certificate: chain.pem, key: ca-key.pem}\n");
    assert_contains(&refusal("127.0.0.1:0"), "ca-key.pem for TLS: it is not the certificate's key");
    assert_contains(&refusal("0.0.0.0:0"), "needs a token");
    project.write("lenswork.yaml", "");
    let token = create(&project, "buyer");
    assert_contains(&refusal("0.0.0.0:0"), "needs `tls: ");

    project.run("echo 'tls: {certificate: chain.pem, key: key.pem}' >>lenswork.yaml").unwrap();
    let server = Server::start(&project).await;
    let address = &server.address;
    for version in ["--http1.1", "--http2"] {
        let access = format!("--cacert ca.pem --oauth2-bearer {token} -H 'X-Forwarded-For: 192.0.2.1'");
        let answer = project.curl(&format!("{version} {access} -T rows.csv https://{address}/v1/dsas/echo/run"));
        assert_eq!(answer.text(), "id\ttext\n1\ta\n");
    }
    assert_contains(&String::from_utf8_lossy(&project.curl(address).body), "use https://");

    let list = format!("lenswork job list --server https://{address}");
    assert_contains(&project.run(&format!("LENSWORK_TOKEN={token} {list} --ca ca.pem")).unwrap(), "completed");
    assert_contains(&project.run(&format!("{list} --ca ca.pem")).unwrap_err(), "UNAUTHENTICATED");
    assert_contains(&project.run(&list).unwrap_err(), "certificate");

    let trusts = |ca| project.run(&format!("curl -sSf --cacert {ca} https://{address}/healthz")).is_ok();
    project.run(&format!("mkdir new && cd new && {}", repository().join("tests/certificate").display())).unwrap();
    project.run("cp new/chain.pem .").unwrap();
    eventually("half a renewal is seen", async || server.log().contains("it is not the certificate's key")).await;
    assert!(trusts("ca.pem"));
    project.run("cp new/key.pem .").unwrap();
    eventually("the certificate is renewed", async || trusts("new/ca.pem")).await;
    assert!(!trusts("ca.pem"));

    drop(server);
    for (is_authority, said) in [("TRUE", "CA:FALSE"), ("FALSE", "UNAUTHENTICATED")] {
        let own = format!("-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:{is_authority}");
        let new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";
        project.run(&format!("{new} -subj /CN=server {own} -keyout key.pem -out chain.pem")).unwrap();
        let server = Server::start(&project).await;
        let list = format!("lenswork job list --ca chain.pem --server https://{}", server.address);
        assert_contains(&project.run(&list).unwrap_err(), said);
    }
}

#[tokio::test]
async fn without_tokens_only_this_machine_is_served() {
    let project = project();
    let server = Server::start(&project).await;
    for (name, value) in [
        ("origin", "https://shop.example"),
        ("origin", "null"),
        ("sec-fetch-site", "cross-site"),
        ("x-forwarded-for", "192.0.2.1"),
        ("forwarded", "for=192.0.2.1"),
    ] {
        let mut request = tonic::Request::new(api::ListJobsRequest::default());
        request.metadata_mut().insert(name, value.parse().unwrap());
        assert_refused(server.client().list_jobs(request).await, "PERMISSION_DENIED", "its own machine");
        let run = http(&project, &server, "", &format!("-H '{name}: {value}' -T rows.csv"), "/v1/dsas/echo/run");
        run.assert_refused(403, "PERMISSION_DENIED", "its own machine");
    }
    // The connection is to loopback; only the name that the request carries is foreign.
    let endpoint = tonic::transport::Channel::from_shared(format!("http://{}", server.address)).unwrap();
    let channel = endpoint.origin("http://localhost.example".parse().unwrap()).connect().await.unwrap();
    let listed = Client::new(channel).list_jobs(api::ListJobsRequest::default()).await;
    assert_refused(listed, "PERMISSION_DENIED", "another host");
    for path in ["/", "/v1/jobs/1/results/out.csv"] {
        let answer = http(&project, &server, "", "-H 'Host: shop.example'", path);
        assert!(answer.status == 403 && String::from_utf8_lossy(answer.body.as_ref()).contains("another host"));
    }
    assert_contains(
        &project.run("timeout 60 lenswork serve --data other --listen 0.0.0.0:0").unwrap_err(),
        "not a loopback address",
    );
}
