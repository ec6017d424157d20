method: test
