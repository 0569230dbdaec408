shown: { a: chart }
