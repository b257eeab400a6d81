package httpserve

import (
	"encoding/binary"
	"net"
	"net/http"
	"net/netip"
	"os"
	"sync/atomic"
	"syscall"
)

// isFromStranger reports whether a request over loopback comes from a user other than ours and root.
func isFromStranger(r *http.Request) bool {
	local, isTCP := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	remote, err := netip.ParseAddrPort(r.RemoteAddr)
	if !isTCP || err != nil {
		return false
	}
	if uid, found := socketOwner(remote, local.AddrPort()); found {
		hasAnswered.Store(true)
		return uid != 0 && int(uid) != os.Geteuid()
	}
	// A caller that has hung up is refused, unless the kernel does not know our own listener either.
	return kernelKnows(local.AddrPort())
}

// kernelKnows remembers a yes, so that a later lack of file descriptors does not open the door.
func kernelKnows(listener netip.AddrPort) bool {
	if _, found := socketOwner(listener, netip.AddrPortFrom(netip.IPv6Unspecified(), 0)); found {
		hasAnswered.Store(true)
	}
	return hasAnswered.Load()
}

var hasAnswered atomic.Bool

// socketID, diagRequest and diagReply are laid out as in sock_diag(7).
type socketID struct {
	Ports     [2][2]byte
	Addresses [2][16]byte
	Interface uint32
	Cookie    uint64
}

type diagRequest struct {
	syscall.NlMsghdr
	Family, Protocol, _, _ uint8
	States                 uint32
	ID                     socketID
}

type diagReply struct {
	syscall.NlMsghdr
	_          [4]uint8
	ID         socketID
	_          [3]uint32
	UID, Inode uint32
}

// socketOwner asks the kernel about the open TCP socket at one address that is connected to another,
// or that listens if the other's port is 0. /proc/net/tcp says the same, but takes milliseconds.
func socketOwner(at, to netip.AddrPort) (uid uint32, found bool) {
	const sockDiagByFamily = 20
	request := diagRequest{Family: syscall.AF_INET6, Protocol: syscall.IPPROTO_TCP, States: ^uint32(0), ID: socketID{Cookie: ^uint64(0)}}
	request.NlMsghdr = syscall.NlMsghdr{Len: uint32(binary.Size(request)), Type: sockDiagByFamily, Flags: syscall.NLM_F_REQUEST}
	if at.Addr().Unmap().Is4() {
		request.Family = syscall.AF_INET
	}
	for i, end := range []netip.AddrPort{at, to} {
		binary.BigEndian.PutUint16(request.ID.Ports[i][:], end.Port())
		copy(request.ID.Addresses[i][:], end.Addr().Unmap().AsSlice())
	}
	kernel, err := syscall.Socket(syscall.AF_NETLINK, syscall.SOCK_DGRAM|syscall.SOCK_CLOEXEC|syscall.SOCK_NONBLOCK, syscall.NETLINK_INET_DIAG)
	if err != nil {
		return 0, false
	}
	defer syscall.Close(kernel)
	message, _ := binary.Append(nil, binary.NativeEndian, request)
	if _, err := syscall.Write(kernel, message); err != nil {
		return 0, false
	}
	var reply diagReply
	message = make([]byte, binary.Size(reply))
	if _, err := syscall.Read(kernel, message); err != nil {
		return 0, false
	}
	_, _ = binary.Decode(message, binary.NativeEndian, &reply)
	// A socket that was closed lingers without an inode, and may then be reported as root's.
	return reply.UID, reply.Type == sockDiagByFamily && reply.ID.Ports == request.ID.Ports && reply.Inode != 0
}
