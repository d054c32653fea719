//! Tests that drive the real binary, a module a topic.
#![allow(clippy::unwrap_used)]

#[allow(dead_code, unused_imports)]
#[path = "../../src/args/mod.rs"]
mod args;
#[path = "../../../keys/tests/it/authority.rs"]
mod authority;
#[path = "../../../review/tests/it/loopback.rs"]
mod loopback;
#[path = "../../../skip.rs"]
mod skip;

mod approvals;
mod blind;
mod building;
mod bundle;
mod checkpoint;
mod commands;
mod corrections;
mod custodian;
mod databases;
mod deep;
mod definitions;
mod determinism;
mod docs;
mod engines;
mod example;
mod gates;
mod git;
mod go;
mod grid;
mod hooks;
mod hosts;
mod install;
mod lab;
mod labels;
mod late_code;
mod layers;
mod limits;
mod main_job;
mod models;
mod notebooks;
mod one_state;
mod packages;
mod page;
mod paper;
mod payloads;
mod people;
mod phone;
mod postgres;
mod processors;
mod profile;
mod python;
mod released;
mod repeat;
mod report;
mod reviews;
mod rollback;
mod sandbox;
mod shards;
mod shipped;
mod shuffle;
mod sql;
mod steps;
mod study;
mod tampering;
mod tiers;
mod ties;
mod witnesses;
mod yaml;
