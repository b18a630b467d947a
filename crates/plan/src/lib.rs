//! Types, values, errors, settings, plan trees and the contracts between Firesteel's crates.
