//! File listing, file formats and the commit protocol.
