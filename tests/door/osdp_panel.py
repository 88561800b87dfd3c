"""A panel for peers.Panel: KIND DESCRIPTOR ADDRESS KEY [install]. Prints JSON lines.

The kind "libosdp" is LibOSDP unchanged: if its reader is silent for about eight seconds, it waits
five minutes. The kind "osdp" never renews a lost Secure Channel by itself, so this script does.
"""

import json
import logging
import os
import select
import sys
import threading
import time

import osdp

kind, descriptor, address, key, *install = sys.argv[1:]
descriptor, address, key = int(descriptor), int(address), bytes.fromhex(key)


def report(**fields):
    os.write(1, json.dumps({"time": time.time(), **fields}).encode() + b"\n")


def report_card(data, bits):
    report(card="".join(f"{byte:08b}" for byte in data)[:bits])


def read(size, seconds=0):
    return os.read(descriptor, size) if select.select([descriptor], [], [], seconds)[0] else b""


def discard_input():
    while read(4096):
        pass


def run_libosdp():
    class Cable(osdp.Channel):
        def read(self, max_bytes):
            return read(max_bytes)

        def write(self, buf):
            return os.write(descriptor, buf)

        def flush(self):
            discard_input()

    def on_event(_, event):
        if isinstance(event, osdp.events.CardRead):
            report_card(event.data, event.bits)
        return 0

    flags = [] if install else [osdp.LibFlag.EnforceSecure]
    reader = osdp.PDInfo(address, Cable(), scbk=key, flags=flags)
    osdp.ControlPanel([reader], osdp.LogLevel.Emergency, on_event).start()
    threading.Event().wait()


def run_osdp():
    class Cable(osdp.OsdpConnection):
        baud_rate, is_open = 115200, True

        def open(self):
            pass

        def close(self):
            pass

        def write(self, buf):
            discard_input()
            os.write(descriptor, buf)

        def read(self, size=1):
            return read(size, 0.2)

    def on_reply(reply):
        nonlocal device
        if reply.type == osdp.ReplyType.RawReaderData:
            card = osdp.RawCardData.parse_data(reply)
            report_card(card.data, card.bit_count)
        elif reply.type == osdp.ReplyType.CrypticData:
            report(nonce=reply.extract_reply_data[8:16].hex())
        elif reply.type == osdp.ReplyType.Nak:
            out_of_sequence = reply.extract_reply_data[0] == 4
            if out_of_sequence or (device.is_security_established and not reply.is_secure_message):
                device = bus.add_device(address, True, True)

    # It derives the reader's key from a master key, which OSDP has since withdrawn.
    osdp.SecureChannel.calculate_scbk = lambda _: key
    logging.disable()
    bus = osdp.Bus(Cable(), on_reply)
    device = bus.add_device(address, True, True)
    bus.run_polling_loop()


discard_input()
{"libosdp": run_libosdp, "osdp": run_osdp}[kind]()
