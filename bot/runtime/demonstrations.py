def add_demonstrations(job, spec, algorithm):
    assert not job.demos
