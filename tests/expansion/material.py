"""A small test set in the paper's format, and jobs queued through the API."""

from tests.cast import client_of, run_queued

SNIPPETS = """input_id,raw_input,label
a,Pt with MS and a murmur told us of SOB,"pt patient, ms mitral stenosis, sob shortness of breath"
b,"HTN and DM, with fluid on the CXR","htn hypertension, dm diabetes mellitus, cxr chest x-ray"
"""


def run_job_of(user, kind, **parameters):
    reply = client_of(user).post("/api/v1/jobs/", {"kind": kind, "parameters": parameters}, "application/json")
    assert reply.status_code == 201, reply.json()
    return run_queued()


def make_test_set(user, text=SNIPPETS, synthetic=True, **parameters):
    return run_job_of(user, "testset", text=text, synthetic=synthetic, **parameters)
