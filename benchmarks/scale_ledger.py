"""Note a default build's stages as done, with no records, for all of a made-up corpus's videos.

    python benchmarks/scale_ledger.py CORPUS

Really running the models on them would take days. Afterwards a build has nothing to do, and the
ledger is as long as that of a built corpus.
"""

import sys

from narravid import RunOptions, Settings
from narravid.configuration import checked
from narravid.corpus import CorpusWriter
from narravid.ledger import Entry
from narravid.models.hardware import Hardware
from narravid.pipeline.plan import plan
from narravid.runner.backlog import pending_videos
from narravid.runner.run import expect


def main(corpus):
    with CorpusWriter.open(corpus) as writer:
        settings, stream = checked(Settings, writer.manifest.settings), writer.manifest.streams[-1]
        expect(writer, stages := list(plan(settings, RunOptions(), stream, Hardware())))
        for stage in stages:
            for id in pending_videos(writer, stage, writer.ledger):
                writer.store(id, Entry(stage.name, stage.recipe, result=""), [])
            writer.commit()
        writer.tidy()


if __name__ == "__main__":
    main(sys.argv[1])
