"""Drawing waves, and deciding on the judges."""

from collections.abc import Sequence

from judgekit.errors import InputError
from judgekit.messages import command
from judgekit.study import disagreements, metrics
from judgekit.study.labels import drawn_together, progress_of
from judgekit.study.results import Disagreements, Gate, Plans, Sampled, StudyStatus, StudyValidation
from judgekit.study.snapshot import Snapshot, looking_at
from judgekit.study.verbs.base import as_list
from judgekit.study.verbs.releasing import ReleasingVerbs


class DecidingVerbs(ReleasingVerbs):
    """Drawing waves, and deciding on the judges."""

    def plan(
        self, step: str | None = None, *, width: float | None = None, seconds_per_label: float | None = None
    ) -> Plans:
        """Forecast the labels and hours that a decision, or an interval of a given width, will take.

        Parameters
        ----------
        step : str, optional
            By default, every step that a metric rests on.
        width : float, optional
            Also plan for a 95% interval of this width.
        seconds_per_label : float, optional
            By default the pace of the study's own raters, or else 45.

        Returns
        -------
        Plans
        """
        from judgekit.study.sampling import plan

        study = self._open()
        with looking_at(study, counts=False) as snapshot:
            plans = {
                one.step.name: plan(study, one.step, width, seconds_per_label) for one in snapshot.steps(step)
            }
        return Plans(label_sources=study.label_sources, loosened=snapshot.loosened, steps=plans)

    def sample(self, step: str | None = None, *, n: int | None = None, seed: int | None = None) -> Sampled:
        """Draw the next wave of items for people to label, and write its manifest.

        Parameters
        ----------
        step : str, optional
            By default, every step that a metric rests on.
        n : int, optional
            The size of the wave. By default what the plan calls for, which is none once the gate has decided.
        seed : int, optional
            By default, the study's.

        Returns
        -------
        Sampled
        """
        from judgekit.study.criteria import sample_criteria
        from judgekit.study.sampling import sample

        study = self._open()
        done = Sampled(label_sources=study.label_sources, waves={}, manifests=[], notes=[], refusals=[])
        with looking_at(study) as snapshot:  # the draw looks at the labels too
            steps = snapshot.steps(step)
        done.loosened = snapshot.loosened
        done.notes += dict.fromkeys(note for one in steps for note in one.notes)
        for name, together in drawn_together(study, [one.step for one in steps]).items():
            try:
                if together[0].rubric:
                    done.waves[name], paths = sample_criteria(study, together, n, seed)
                else:
                    done.waves[name], path = sample(study, together[0], n, seed)
                    paths = [path] if path else []
                done.manifests += [path.relative_to(study.root) for path in paths]
            except InputError as error:
                done.refusals.append(str(error))
        if done.refusals and not done.waves:
            raise InputError("\n".join(done.refusals))
        return done

    def validate(self, step: str | None = None, *, by: str | Sequence[str] = ()) -> StudyValidation:
        """Hold each judge against the labels, decide on it, and enter that in the ledger.

        Parameters
        ----------
        step : str, optional
            By default, every step that a metric rests on.
        by : str or list of str, optional
            Columns among the step's `by` and `strata` whose slices are shown. They change no decision.

        Returns
        -------
        StudyValidation
            True only if every judge is admitted.
        """
        study = self._open()
        with looking_at(study, by=as_list(by)) as snapshot:
            snapshot.steps(step)
        return self._found(StudyValidation, snapshot, [])

    def gate(self) -> Gate:
        """Decide on every metric from the files in git alone, as CI does.

        Returns
        -------
        Gate
            True only if every metric rests on admitted judges.
        """
        snapshot, found = self._committed()
        if not found:
            add = command("init", on="Study", measure="NAME")
            raise InputError(f"This study has no metric to gate. Add one with `{add}`.")
        return self._found(Gate, snapshot, found, remarks=metrics.outdated(snapshot.study, found))

    def status(self) -> StudyStatus:
        """Say where the study stands, and what to do next.

        Returns
        -------
        StudyStatus
        """
        snapshot, found = self._committed()
        labeling = {
            name: progress_of(snapshot.study, one.step) for name, one in snapshot.made.items() if one.waves
        }
        ingested, remarks = snapshot.study.has_store, metrics.outdated(snapshot.study, found)
        return self._found(
            StudyStatus, snapshot, found, labeling=labeling, ingested=ingested, remarks=remarks
        )

    def _committed(self) -> tuple[Snapshot, list[metrics.MetricResult]]:
        study = self._open()
        with looking_at(study, counts=False) as snapshot:
            return snapshot, [
                metrics.compute(snapshot, one, from_logs=False) for one in study.metrics.values()
            ]

    def disagreements(self, step: str | None = None, *, spend: bool = False) -> Disagreements:
        """List where the judge and people differ, on the development items.

        Parameters
        ----------
        step : str, optional
            By default, every step that a metric rests on.
        spend : bool, default False
            Unblind the held-out items too. Their labels can then admit no revised judge.

        Returns
        -------
        Disagreements
        """
        study = self._open()
        steps = study.labelled_steps(step)
        unblinded = {one.name: disagreements.spend(study, one) for one in steps if spend}
        found = {one.name: disagreements.read(study, one) for one in steps}
        return Disagreements(label_sources=study.label_sources, steps=found, unblinded=unblinded)
