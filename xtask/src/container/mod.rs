//! `cargo xtask container`: tries the Containerfile and the manifests' commands, with no container engine.

mod image;

use std::path::Path;
use std::process::Command;

use a11y_tests::http::{HttpServer, send};
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use xshell::{Shell, cmd};

use crate::setup;
use image::Image;

const MANIFESTS: &str = "packaging/kubernetes";
/// The oldest release in which all that the jobs use is stable, and the newest.
const KUBERNETES_RELEASES: [&str; 2] = ["1.33", "1.37"];
const VALIDATOR: &[&str] = &["kubernetes-validate==1.37.0"];
const ROWS: usize = 7;
const SAVING_STEPS: &str = "
  - {tool: set, target: 'textbox[multiline]', value: 'Text ${id}'}
  - {tool: menu, path: File > Save As}
  - {tool: choose_file, path: '/work/saved/${id}.txt'}
";

/// Checks the manifests against the schemas of the Kubernetes API.
pub(crate) fn lint(shell: &Shell) -> Result<()> {
    let (python, files) =
        (setup::python(shell, "kubernetes", VALIDATOR)?, shell.read_dir(MANIFESTS)?);
    for release in KUBERNETES_RELEASES {
        let files = &files;
        cmd!(shell, "{python}/bin/kubernetes-validate --strict --quiet -k {release} {files...}")
            .run()?;
    }
    Ok(())
}

/// The command of the last resource in a manifest, as its pod would run it.
fn pod_command(shell: &Shell, image: &Image, file: &str, index: usize) -> Result<Command> {
    let to_json = "import json, sys, yaml; print(json.dumps(list(yaml.safe_load_all(open(sys.argv[1])))[-1]))";
    let resource = cmd!(shell, "/usr/bin/python3 -c {to_json} {MANIFESTS}/{file}").read()?;
    let container =
        serde_json::from_str::<Value>(&resource)?["spec"]["template"]["spec"]["containers"][0]
            .take();
    let arguments: Vec<String> = serde_json::from_value(container["args"].clone())?;
    let variables = container["env"].as_array().context("no env")?.iter();
    let mut variables: Vec<_> = variables
        .filter_map(|it| Some(format!("{}={}", it["name"].as_str()?, it["value"].as_str()?)))
        .collect();
    variables.push(format!("JOB_COMPLETION_INDEX={index}"));
    Ok(image.command(Some(&arguments), &variables, container["workingDir"].as_str()))
}

fn saved_texts(work: &Path) -> Result<Vec<String>> {
    let files = work.join("saved").read_dir()?.map(|file| std::fs::read_to_string(file?.path()));
    let mut texts = files.collect::<Result<Vec<_>, _>>()?;
    texts.sort();
    Ok(texts)
}

fn serve_an_agent(command: &mut Command, work: &Path, id: &str) -> Result<()> {
    let server = HttpServer::start(command);
    let client = server.session();
    ensure!(send(&server.address, "GET /health", &[], "").status == 200, "it is not healthy");
    let path = format!("/work/saved/{id}.txt");
    for (tool, arguments) in [
        ("open", json!({"what": "mousepad"})),
        ("set", json!({"target": "textbox[multiline]", "value": format!("Text {id}")})),
        ("menu", json!({"path": "File > Save As"})),
        ("choose_file", json!({"path": path})),
        ("doctor", json!({})),
    ] {
        let reply = client.call(tool, arguments);
        ensure!(!reply.is_error, "{}", reply.text);
    }
    let owner =
        std::os::unix::fs::MetadataExt::uid(&work.join(format!("saved/{id}.txt")).metadata()?);
    ensure!(owner != 0, "it runs as root");
    Ok(())
}

fn run_job(shell: &Shell, image: &Image, file: &str) -> Result<()> {
    let start = |index| Ok(pod_command(shell, image, file, index)?.spawn()?);
    for mut pod in (0..3).map(start).collect::<Result<Vec<_>>>()? {
        ensure!(pod.wait()?.success(), "a pod of {file} has failed");
    }
    Ok(())
}

pub(crate) fn run(shell: &Shell) -> Result<()> {
    lint(shell)?;
    setup::packages(shell, &[&["python3-yaml"]])?;
    let folder = shell.create_temp_dir()?;
    let (work, image) = (folder.path(), Image::build(shell, folder.path())?);
    let rows: String = (1..=ROWS).map(|row| format!("row{row}\n")).collect();
    shell.write_file(work.join("rows.csv"), format!("id\n{rows}"))?;
    shell.write_file(
        work.join("enter.yaml"),
        format!("version: 1\nwindow: mousepad\nsteps:{SAVING_STEPS}"),
    )?;
    for id in ["flow1", "flow2", "flow3"] {
        let steps = SAVING_STEPS.replace("${id}", id);
        let flow = format!("version: 1\nsteps:\n  - {{tool: open, what: mousepad}}{steps}");
        shell.write_file(work.join(format!("flows/{id}.yaml")), flow)?;
    }
    shell.create_dir(work.join("saved"))?;
    cmd!(shell, "chmod -R a+rwX {work}").quiet().run()?;

    serve_an_agent(&mut image.command(None, &[], None), work, "image")?;
    serve_an_agent(&mut pod_command(shell, &image, "desktops.yaml", 0)?, work, "pod")?;
    // A row that was entered again would fail, as its file exists.
    for job in ["rows.yaml", "rows.yaml", "flows.yaml"] {
        run_job(shell, &image, job)?;
    }
    let ids = ["flow1", "flow2", "flow3", "image", "pod"].into_iter().chain(rows.lines());
    let (wanted, saved): (Vec<_>, _) =
        (ids.map(|id| format!("Text {id}")).collect(), saved_texts(work)?);
    ensure!(saved == wanted, "the saved files are {saved:?}");
    println!(
        "The server, {ROWS} rows in three shards and three flows in three shards have each saved their file."
    );
    Ok(())
}
