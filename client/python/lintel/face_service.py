"""Client's methods for doors and enrolment desks. face_service.proto has each one's rules."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from lintel import v1
from lintel.connection import Connection
from lintel.frame_stream import FrameStream
from lintel.images import File, Image, file_bytes, image_fields
from lintel.keywords import Labels, PersonDetails, update_mask
from lintel.pages import Pages
from lintel.results import PhotoCheck, Result, photo_check_of, result_of
from lintel.rpcs import build

if TYPE_CHECKING:
    from typing_extensions import Unpack


class FaceService:
    _connection: Connection

    def identify(
        self, image: Image, *, required_labels: Labels | None = None, max_candidates: int = 0
    ) -> Result:
        """Who is in one frame. For a camera that runs all the time, use identify_stream."""
        reply = self._connection.call(
            "Identify",
            v1.IdentifyResponse,
            required_labels=required_labels,
            max_candidates=max_candidates,
            **image_fields(image),
        )
        return result_of(reply)

    def verify(
        self, person_id: str, image: Image, *, required_labels: Labels | None = None
    ) -> Result:
        """Whether the frame shows this person."""
        return self._verify(image, required_labels, person_id=person_id)

    def verify_card(
        self, card: str, image: Image, *, required_labels: Labels | None = None
    ) -> Result:
        """Whether the frame shows this card's owner."""
        return self._verify(image, required_labels, card=card)

    def identify_stream(self, *, required_labels: Labels | None = None) -> FrameStream:
        """Takes a camera's frames, and gives at most one match for each approach."""
        return FrameStream(self._connection, required_labels)

    def enroll(
        self,
        person_id: str,
        image: Image = b"",
        *,
        refused_event_id: str = "",
        allow_lookalike: bool = False,
        replace: bool = False,
        must_exist: bool = False,
        unless_removed: bool = False,
        expected_revision: int = 0,
        request_id: str = "",
        **details: Unpack[PersonDetails],
    ) -> v1.EnrollResponse:
        """Adds a person, or a further photo of one: `image`, or a frame that a door refused."""
        return self._connection.call(
            "Enroll",
            v1.EnrollResponse,
            person_id=person_id,
            refused_event_id=refused_event_id,
            allow_lookalike=allow_lookalike,
            replace=replace,
            must_exist=must_exist,
            unless_removed=unless_removed,
            expected_revision=expected_revision,
            request_id=request_id,
            **image_fields(image),
            **details,
        )

    def check_photo(self, image: Image) -> PhotoCheck:
        """Whether the picture is good enough to enrol. It stores nothing."""
        reply = self._connection.call("CheckPhoto", v1.CheckPhotoResponse, **image_fields(image))
        return photo_check_of(reply)

    def list_refused_frames(self) -> v1.ListRefusedFramesResponse:
        """The frames that doors hold, newest first and without their pictures."""
        return self._connection.call("ListRefusedFrames", v1.ListRefusedFramesResponse)

    def get_refused_frame(self, event_id: str) -> v1.GetRefusedFrameResponse:
        """Each viewing is audited."""
        return self._connection.call(
            "GetRefusedFrame", v1.GetRefusedFrameResponse, event_id=event_id
        )

    def create_person(
        self, person_id: str, *, request_id: str = "", **details: Unpack[PersonDetails]
    ) -> v1.CreatePersonResponse:
        """Adds a person who has no photo yet."""
        person = build(v1.Person, {"person_id": person_id, **details})
        return self._connection.call(
            "CreatePerson", v1.CreatePersonResponse, person=person, request_id=request_id
        )

    def get_person(self, person_id: str) -> v1.Person:
        return self._connection.call("GetPerson", v1.GetPersonResponse, person_id=person_id).person

    def list_people(
        self,
        *,
        query: str = "",
        labels: Labels | None = None,
        state: v1.PersonState | None = None,
        lacking_upgrade: bool = False,
        page_size: int = 1000,
    ) -> Iterator[v1.Person]:
        """Everybody, or those who fit a search, in order of enrolment."""
        return Pages(
            self._connection,
            "ListPeople",
            "people",
            query=query,
            labels=labels,
            state=state,
            lacking_upgrade=lacking_upgrade,
            page_size=page_size,
        )

    def update_person(
        self,
        person_id: str,
        *,
        clear: Sequence[str] = (),
        set_labels: Labels | None = None,
        remove_labels: Sequence[str] = (),
        add_cards: Sequence[str] = (),
        remove_cards: Sequence[str] = (),
        expected_revision: int = 0,
        request_id: str = "",
        **details: Unpack[PersonDetails],
    ) -> v1.UpdatePersonResponse:
        """Replaces the details that are given, and clears those that `clear` names. A detail that
        is None stays as it is, so that a missing date never lifts an expiry."""
        return self._connection.call(
            "UpdatePerson",
            v1.UpdatePersonResponse,
            person=build(v1.Person, {"person_id": person_id, **details}),
            update_mask=update_mask(details, clear),
            set_labels=set_labels,
            remove_labels=remove_labels,
            add_cards=add_cards,
            remove_cards=remove_cards,
            expected_revision=expected_revision,
            request_id=request_id,
        )

    def suspend_person(
        self, person_id: str, *, reason: str = "", expected_revision: int = 0, request_id: str = ""
    ) -> v1.SuspendPersonResponse:
        return self._connection.call(
            "SuspendPerson",
            v1.SuspendPersonResponse,
            person_id=person_id,
            reason=reason,
            expected_revision=expected_revision,
            request_id=request_id,
        )

    def resume_person(
        self, person_id: str, *, expected_revision: int = 0, request_id: str = ""
    ) -> v1.ResumePersonResponse:
        return self._connection.call(
            "ResumePerson",
            v1.ResumePersonResponse,
            person_id=person_id,
            expected_revision=expected_revision,
            request_id=request_id,
        )

    def delete_photo(
        self, person_id: str, sha256: str, *, expected_revision: int = 0, request_id: str = ""
    ) -> v1.DeletePhotoResponse:
        return self._connection.call(
            "DeletePhoto",
            v1.DeletePhotoResponse,
            person_id=person_id,
            sha256=sha256,
            expected_revision=expected_revision,
            request_id=request_id,
        )

    def delete_person(
        self, person_id: str, *, expected_revision: int = 0, request_id: str = ""
    ) -> v1.DeletePersonResponse:
        """Erases a person for good."""
        return self._connection.call(
            "DeletePerson",
            v1.DeletePersonResponse,
            person_id=person_id,
            expected_revision=expected_revision,
            request_id=request_id,
        )

    def export_person(self, person_id: str) -> v1.ExportPersonResponse:
        """All that is held about a person, in one message."""
        return self._connection.merged("ExportPerson", v1.ExportPersonResponse, person_id=person_id)

    def read_sheet(
        self,
        sheet: File | None,
        *,
        file_names: Sequence[str] = (),
        sheet_name: str = "",
        options: v1.SheetOptions | None = None,
        layout_only: bool = False,
    ) -> v1.ReadSheetResponse:
        """Entries for import_people, from a spreadsheet or, with None, from a folder's names."""
        return self._connection.merged(
            "ReadSheet",
            v1.ReadSheetResponse,
            sheet=None if sheet is None else file_bytes(sheet),
            file_names=file_names,
            sheet_name=sheet_name,
            options=options,
            layout_only=layout_only,
        )

    def import_people(
        self,
        entries: Iterable[v1.ImportEntry],
        *,
        source: str = "",
        sync: bool = False,
        filters: Sequence[str] = (),
        force: bool = False,
        confirm: bool = False,
        dry_run: bool = False,
    ) -> v1.ImportPeopleResponse:
        """One run, with all its outcomes. Look at `summary.problem`, and at each outcome's."""
        return self._connection.merged(
            "ImportPeople",
            v1.ImportPeopleResponse,
            entries=list(entries),
            source=source,
            sync=sync,
            filters=filters,
            force=force,
            confirm=confirm,
            dry_run=dry_run,
        )

    def add_generic(self, images: Iterable[File], *, request_id: str = "") -> v1.AddGenericResponse:
        """Learns the differences between one person's photos, such as light, as "not identity"."""
        files = [file_bytes(image) for image in images]
        return self._connection.call(
            "AddGeneric", v1.AddGenericResponse, images=files, request_id=request_id
        )

    def list_generic_subjects(self, *, page_size: int = 1000) -> Iterator[v1.GenericSubject]:
        return Pages(self._connection, "ListGenericSubjects", "subjects", page_size=page_size)

    def delete_generic_subject(
        self, subject_id: int, *, request_id: str = ""
    ) -> v1.DeleteGenericSubjectResponse:
        return self._connection.call(
            "DeleteGenericSubject",
            v1.DeleteGenericSubjectResponse,
            subject_id=subject_id,
            request_id=request_id,
        )

    def _verify(self, image: Image, required_labels: Labels | None, **claim: str) -> Result:
        fields = {"required_labels": required_labels, **claim, **image_fields(image)}
        return result_of(self._connection.call("Verify", v1.VerifyResponse, **fields))
