"""Reads a bundle's statement with in-toto's own library, and hashes the subjects that it holds."""

import hashlib
import sys
import zipfile

from google.protobuf import json_format
from in_toto_attestation.v1 import statement_pb2
from in_toto_attestation.v1.statement import Statement

with zipfile.ZipFile(sys.argv[1]) as bundle:
    parsed = json_format.Parse(bundle.read("statement.intoto.json"), statement_pb2.Statement())
    Statement.copy_from_pb(parsed).validate()
    for subject in parsed.subject:
        if subject.name in bundle.namelist():
            assert hashlib.sha256(bundle.read(subject.name)).hexdigest() == subject.digest["sha256"]
            print(subject.name, "matches")
        else:
            print(subject.name, "is named")
